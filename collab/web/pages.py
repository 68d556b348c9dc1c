"""The Gradio app: the Co-edit page and the admin's Library page.

No user's text is ever part of a component's template or value. The custom components fetch it and
place it with text nodes, so nothing in it can be read as HTML, Markdown or a template.
"""

import warnings
from pathlib import Path

import gradio as gr
from fastapi import FastAPI

from collab.site import Site
from collab.web.areas import AREA_PAGES
from collab.web.library_page import library_page

STYLES = ("base", "caseload", "session", *(page.script for page in AREA_PAGES), "gradio")
HEAD = "".join(f'<link rel="stylesheet" href="/page/{name}.css">' for name in STYLES)
LOCAL_TEXT = 'spellcheck="false" writingsuggestions="false" translate="no"'
"""Some browsers send text to their maker for these services."""


def mount(app: FastAPI, site: Site, favicon: Path) -> None:
    with gr.Blocks(title="Stagewise", analytics_enabled=False, fill_width=True) as blocks:
        _component("header")
        _component("coedit")
    with blocks.route("Library", "/library", show_in_navbar=False):
        _component("header")
        library_page(site, blocks)
    for page in AREA_PAGES:
        with blocks.route(page.title, page.path, show_in_navbar=False):
            _component("header")
            _component(page.script)
    warnings.filterwarnings("ignore", "SSR mode is not supported")  # said even when it is off
    gr.mount_gradio_app(
        app,
        blocks,
        path="/",
        auth_dependency=lambda request: (
            getattr(request.state, "actor", None) and request.state.actor.name
        ),
        theme=_theme(),
        head=HEAD,
        favicon_path=str(favicon),
        footer_links=[],
        blocked_paths=[str(site.home)],
        max_file_size=1,
        show_error=False,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
    )


def _component(name: str) -> None:
    """A component drawn by `static/<name>.js`."""
    gr.HTML(
        html_template=f'<div class="sw sw-{Path(name).name}" {LOCAL_TEXT}></div>',
        js_on_load=f"import('/page/{name}.js').then(m => m.mount(element.querySelector('.sw')));",
        apply_default_css=False,
    )


def _theme() -> gr.themes.Base:
    """System fonts only, since Gradio's themes otherwise fetch theirs from another host."""
    return gr.themes.Base(
        primary_hue="teal",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    ).set(
        body_background_fill="#f4f6f6",
        body_background_fill_dark="#12181b",
        block_background_fill_dark="#1b2428",
        block_radius="12px",
        input_border_width="1px",
        input_background_fill="white",
        input_background_fill_dark="#1b2428",
        checkbox_label_background_fill="transparent",
        checkbox_label_background_fill_dark="transparent",
        button_primary_background_fill="#0d6b66",
        button_primary_background_fill_dark="#0d6b66",
    )
