# The same pinned list as `make setup`. Create it from the repository's root.
name: nilm-effects
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
