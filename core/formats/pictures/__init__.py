"""Single pictures: photographs, radiographs and heatmaps."""
