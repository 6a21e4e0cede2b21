"""MkDocs hooks that add the README, a page for each scene, and live effects to the manual."""

import re
from html import escape
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from recipes import PAGES, RECIPE

import motes as m
from motes.formats.web.documents import script_of
from motes.model import gallery
from motes.model.effect_file import parse_effect

ROOT = Path(__file__).parents[2]
SCENE_LINK = re.compile(r"\.\./src/motes/gallery/([\w-]+)\.toml")
SCENE_PICTURE = re.compile(r"!\[([\w-]+)\]\(pictures/gallery/\1\.jpg\)")


def on_files(files: Files, config: MkDocsConfig) -> None:
    def add(path: str, content: str | bytes) -> None:
        files.append(File.generated(config, path, content=content))

    for path, source in (("index.md", "README.md"), ("contributing.md", "CONTRIBUTING.md")):
        add(path, read(source).replace("](docs/", "](").replace("(CONTRIBUTING", "(contributing"))
    for example in sorted(ROOT.glob("examples/*.*")):
        add(f"examples/{example.name}", example.read_bytes())
    for name in gallery.names():
        effect = m.load(name)
        add(f"effects/{name}.js", script_of(effect, name))
        add(f"gallery/{name}.md", scene_page(name, effect))
    for page in PAGES:
        for recipe in RECIPE.finditer(read(f"docs/{page}")):
            name = name_of(recipe["picture"])
            add(f"effects/{name}.js", script_of(parse_effect(recipe["toml"]), name))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Links that lead out of docs/ in the repository are turned to their places on the site."""
    markdown = markdown.replace("(../README.md", "(index.md").replace("(../examples/", "(examples/")
    markdown = SCENE_PICTURE.sub(r"[\g<0>](gallery/\1.md)", markdown)
    markdown = SCENE_LINK.sub(r"gallery/\1.md", markdown)
    markdown = markdown.replace("Its name links to that file.", "Click one to play it.")
    if page.file.src_uri in PAGES:
        markdown = RECIPE.sub(live_recipe, markdown)
    return markdown


def scene_page(name: str, effect: m.Effect) -> str:
    shown = live(name, f"pictures/gallery/{name}.jpg", effect.description, root="../")
    source = f"```toml\n{read(f'src/motes/gallery/{name}.toml')}```"
    start = f"Start from it with `motes new mine --from {name}`."
    back = "[All scenes](../gallery.md)"
    return f"# {name}\n\n{effect.description} {start} {back}\n\n{beside(shown, source)}\n"


def live_recipe(recipe: re.Match[str]) -> str:
    picture = recipe["picture"]
    return beside(live(name_of(picture), picture, recipe["caption"]), recipe["block"])


def live(name: str, picture: str, caption: str, root: str = "") -> str:
    """A picture, which live.mjs turns into the effect when it comes near the screen."""
    image = f'<img src="{root}{picture}" alt="{escape(caption)}">'
    return f'<figure data-effect="{name}" data-script="{root}effects/{name}.js">{image}</figure>'


def beside(figure: str, source: str) -> str:
    return f'<div class="beside" markdown>\n\n{figure}\n\n{source}\n\n</div>'


def name_of(picture: str) -> str:
    """A recipe's name, which no scene has."""
    return "-".join(Path(picture).with_suffix("").parts[-2:])


def read(path: str) -> str:
    return (ROOT / path).read_text("utf-8")
