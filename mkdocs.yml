site_name: Chromind
site_description: A lab for how people see, name, feel and prefer colour and form
use_directory_urls: false
theme:
  font: false
  features: [navigation.tabs, navigation.top, content.code.copy, search.highlight]
extra_css: [style.css]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            docstring_section_style: list
            heading_level: 3
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start:
      - index.md
      - install.md
      - lab.md
  - Tutorials:
      - tutorials/ratings.md
      - tutorials/study.md
      - tutorials/eeg.md
      - tutorials/gaze.md
      - tutorials/naming.md
      - tutorials/palette.md
  - Pictures:
      - pictures.md
      - features.md
      - toolbox.md
      - classes.md
      - predict.md
  - Studies:
      - rating-studies.md
      - naming-studies.md
      - studies.md
      - search.md
      - questions.md
      - serving.md
  - Statistics:
      - raters.md
      - mixed.md
      - anova.md
      - calibration.md
  - EEG and gaze:
      - erp.md
      - recordings.md
      - gaze.md
      - gaze-files.md
      - gaze-methods.md
      - trackers.md
  - Colour:
      - palettes.md
      - themes.md
      - palette-training.md
      - naming.md
      - naming-scores.md
      - naming-models.md
  - General:
      - tables.md
      - files.md
      - combining.md
      - many-machines.md
      - reproduce.md
      - performance.md
      - architecture.md
  - Python:
      - reference/pictures.md
      - reference/ratings.md
      - reference/statistics.md
      - reference/studies.md
      - reference/search.md
      - reference/gaze.md
      - reference/eeg.md
      - reference/naming.md
      - reference/palettes.md
      - reference/reports.md
      - reference/tables.md
