# conda supplies Python. The libraries are those of pyproject.toml, whose releases reach PyPI first.
name: fvlib
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .[test]
