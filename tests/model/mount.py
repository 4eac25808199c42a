"""What the seeded tests and the benchmarks need of a mount."""

import csv
import pathlib


class Place:
    """The root of a mount, or a directory in sessions/."""

    def __init__(self, path):
        self.path = pathlib.Path(path)

    def write(self, name, text, mode="a"):
        try:
            with open(self.path / name, mode) as file:
                file.write(text)
        except OSError as error:
            raise OSError(error.errno, f"{text[:2000]}: {self.read('error')}") from None

    def read(self, name):
        return (self.path / name).read_text().strip()

    def rows(self, name):
        with open(self.path / name, newline="") as file:
            return [tuple("" if field == "\\N" else field for field in row) for row in csv.reader(file)][1:]

    def sql(self, text):
        self.write("sql", text + ";\n")
        return self.rows("result.csv")

    def session(self, name):
        (self.path / "sessions" / name).mkdir()
        return Place(self.path / "sessions" / name)
