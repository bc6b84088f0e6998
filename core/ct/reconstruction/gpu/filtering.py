"""Applies a `RampFilter`'s tables on the card."""

import torch

from core.ct.reconstruction.filtering import EDGE_PIXELS, RampFilter


class DeviceFilter:
    """For a run of the filter's rows, whose `matrices` count from the first of them."""

    def __init__(self, ramp: RampFilter, rows: slice, device: torch.device) -> None:
        self._ramp = ramp
        self.matrices = ramp.matrices.copy()
        self.matrices[:, 1] -= rows.start * ramp.matrices[:, 2]
        self._pixel_weights = torch.as_tensor(ramp.pixel_weights[rows], device=device)
        self._ray_weights = torch.as_tensor(ramp.ray_weights, device=device)
        self._response = torch.as_tensor(
            ramp.response[rows] if len(ramp.response) > 1 else ramp.response, device=device
        )
        shifts = torch.as_tensor(ramp.shifts[rows], device=device)
        self._whole_shifts, self._shares = shifts.long(), shifts.frac().float()[:, None]

    def __call__(self, integrals: torch.Tensor, views: slice) -> torch.Tensor:
        """As `RampFilter` does."""
        spectrum = torch.fft.rfft(self._weighted_and_padded(integrals, views))
        if self._ramp.fineness == 2:
            spectrum = torch.cat([spectrum, spectrum[..., :-1].flip(-1).conj()], dim=-1)
        spectrum *= self._response
        # Unlike SciPy's, CUDA's inverse is undefined unless these two are real.
        spectrum.imag[..., :: spectrum.shape[-1] - 1] = 0
        return torch.fft.irfft(spectrum)[:, :, : self._ramp.columns]

    def _weighted_and_padded(self, integrals: torch.Tensor, views: slice) -> torch.Tensor:
        columns, overhang = integrals.shape[2], self._ramp.overhang
        upright = self._ray_weights[views].unfold(1, columns + 1, 1)[:, self._whole_shifts]
        weights = torch.lerp(upright[..., :-1], upright[..., 1:], self._shares).mul_(self._pixel_weights)
        padded = torch.nn.functional.pad(weights.mul_(integrals), (0, self._ramp.length - columns))
        if overhang:
            inside = min(EDGE_PIXELS, columns - 1)
            right = _falling(integrals[..., -1, None], integrals[..., -1 - inside, None], overhang)
            left = _falling(integrals[..., 0, None], integrals[..., inside, None], overhang)
            padded[..., columns : columns + overhang] = padded[..., columns - 1, None] * right
            padded[..., -overhang:] = padded[..., 0, None] * left.flip(-1)
        return padded


def _falling(at_edge: torch.Tensor, inside: torch.Tensor, pixels: int) -> torch.Tensor:
    """The share of its edge's height that a round object keeps in the pixels beyond."""
    per_pixel = ((inside**2 - at_edge**2) / EDGE_PIXELS / (at_edge**2).clamp(1e-30)).clamp(1 / pixels)
    beyond = torch.arange(1, pixels + 1, device=at_edge.device)
    return (1 - beyond * per_pixel).clamp(0).sqrt() * (at_edge > 0)
