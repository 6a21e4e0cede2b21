site_name: motes
site_description: Particle effects for Python, games, video and the web
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [docs/site/hooks.py]
exclude_docs: |
  make/
  site/*.py
  __pycache__/
extra_css: [site/live.css]
extra_javascript: [site/live.mjs]

theme:
  name: material
  font: false # Readers' browsers then ask no other host for anything.
  icon: { logo: material/shimmer }
  palette: { scheme: slate, primary: black, accent: amber }
  features: [content.code.copy, navigation.footer, navigation.sections, toc.integrate]

markdown_extensions:
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  anchors: warn
not_in_nav: gallery/*

nav:
  - Start: [Home: index.md, tutorial.md, title-tutorial.md, gallery.md, cookbook.md, support.md]
  - Describing an effect:
      [simulation.md, objects.md, interactions.md, pyro.md, looks.md, light.md, formulas.md, reference.md]
  - Playing it: [studio.md, web.md, games.md, gpu.md]
  - Rendering and exporting: [video.md, film.md, cluster.md, povray.md, 3d-tools.md, importing.md]
  - Inside: [performance.md, architecture.md, contributing.md]
