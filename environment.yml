# pyproject.toml is the source of these; tests/test_project.py keeps the two in step.
name: fvlib
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - distributed>=2024.8
  - hypothesis>=6.100
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyterlab>=4.2
  - matplotlib>=3.9
  - mypy>=1.13
  - nbformat>=5.10
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2.0
  - py-opencv>=4.10
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=11.0
  - psutil>=5.9
  - pytest>=8.3
  - pytorch>=2.6,<2.14
  - pyyaml>=6.0
  - ruff>=0.8
  - platformdirs>=4.0
  - pooch>=1.8
  - safetensors>=0.4
  - scikit-image>=0.25
  - scikit-learn>=1.6
  - scipy>=1.14
  - seaborn>=0.13
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.27.3
  - pip
  - pip:
      - --editable .
