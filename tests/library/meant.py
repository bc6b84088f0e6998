"""A plain model of what a person means by imports and corrections. It shares no code with the study."""


class Meant:
    """All is kept as facts such as `("score", apple): 3`, so that an undo puts back those that differ."""

    def __init__(self):
        self.facts = {}

    def all(self, kind):
        return {key: value for (each, key), value in self.facts.items() if each == kind}

    def visible(self):
        return {
            name: value
            for name, value in self.facts.items()
            if name[0] in ("apple", "score", "excluded", "scan", "day", "image", "grade")
        }

    def apple_called(self, written):
        """None if it was removed."""
        return self.facts.get(("became", written), written)

    def import_sheet(self, scores):
        """What was typed over only stands while the sheet has not agreed with it."""
        said = self._by_apple(self.all("said"))
        for apple, score in self._by_apple(scores).items():
            if apple:
                self.facts["apple", apple] = True
                held = self.facts.get(("score", apple))
                stands = ("typed over", apple) in self.facts and said.get(apple, ...) != held
                if score != held and not (
                    stands and score in (self.facts["typed over", apple], said.get(apple))
                ):
                    self.facts["score", apple] = score
                    self.facts.pop(("typed over", apple), None)
        self.facts |= {("said", written): score for written, score in scores.items()}

    def _by_apple(self, scores):
        """A twin's row only counts where the row of the apple that it was merged into is not there."""
        rows = sorted(scores, key=lambda written: self.apple_called(written) == written)
        return {self.apple_called(written): scores[written] for written in rows}

    def import_scans(self, places):
        for file, (written, day) in places.items():
            if self._filed("scan", file, written):
                self.facts["day", file] = day

    def import_images(self, places):
        for file, (written, grade) in places.items():
            if self._filed("image", file, written) and self.facts.get(("class", file)) != grade:
                self.facts["grade", file] = self.facts["class", file] = grade

    def _filed(self, kind, file, written):
        apple = self.apple_called(written)
        if (kind, file) in self.facts:
            if apple is None or (
                apple == self.apple_called(self.facts["named", file])
                and (kind == "scan" or written == self.facts["named", file])
            ):
                return True
        elif (
            apple is None
            or apple in map(self.apple_called, self.facts.get(("went with", file), ()))
            or ("removed", file) in self.facts
        ):
            return False
        self.facts |= {("apple", apple): True, (kind, file): apple, ("named", file): written}
        return True

    def score(self, apple, score):
        if (old := self.facts.pop(("score", apple), None)) != score:
            self.facts.setdefault(("typed over", apple), old)
        if score:
            self.facts["score", apple] = score

    def remove_file(self, file):
        self._forget(file)
        self.facts["removed", file] = True

    def remove_apple(self, apple):
        for file, owner in (self.all("scan") | self.all("image")).items():
            if owner == apple:
                went_with = (*self.facts.get(("went with", file), ()), apple, self.facts["named", file])
                self._forget(file)
                self.facts["went with", file] = went_with
        self._forget(apple, "apple", "score", "excluded", "typed over")
        self._became(apple, None)

    def merge(self, apple, into):
        """Into an apple that is not there, this is a renaming."""
        is_new, score = ("apple", into) not in self.facts, self.facts.get(("score", apple))
        typed_over = [
            self.facts[name] for name in (("typed over", into), ("typed over", apple)) if name in self.facts
        ]
        if not is_new and score and score != self.facts.get(("score", into)):
            typed_over.append(score if ("score", into) in self.facts else None)
        if typed_over:
            self.facts["typed over", into] = typed_over[0]
        for kind in ("apple", "score", *(["excluded"] if is_new else [])):
            if (kind, apple) in self.facts:
                self.facts.setdefault((kind, into), self.facts[kind, apple])
        for kind in ("scan", "image"):
            self.facts |= {(kind, file): into for file, owner in self.all(kind).items() if owner == apple}
        self._forget(apple, "apple", "score", "excluded", "typed over")
        self._became(apple, into)

    def undo(self, before, after):
        for name in before.keys() | after.keys():
            if before.get(name, ...) != after.get(name, ...):
                self.facts.pop(name, None)
                if name in before:
                    self.facts[name] = before[name]
        for kind in ("scan", "image"):
            self.facts |= {(kind, file): self.apple_called(owner) for file, owner in self.all(kind).items()}

    def _became(self, apple, successor):
        names = [apple, *(old for old, new in self.all("became").items() if new == apple)]
        self.facts |= {("became", name): successor for name in names}

    def _forget(self, key, *kinds):
        for kind in kinds or ("scan", "day", "image", "grade", "class", "named"):
            self.facts.pop((kind, key), None)
