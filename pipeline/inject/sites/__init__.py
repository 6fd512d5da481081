"""The places in an answer that are worth editing. Both injectors work from them."""

from spansmith.pipeline.inject.sites.code import code_ranges, code_sites
from spansmith.pipeline.inject.sites.site import Site
from spansmith.pipeline.inject.sites.text import text_sites
from spansmith.pipeline.records import Gold


def find_sites(gold: Gold) -> list[Site]:
    """Every site, in the answer's order. A code answer with no code in it is read as text."""
    sites = code_sites(gold) if is_code(gold) else text_sites(gold)
    return sorted(sites, key=lambda site: (site.start, -site.end, site.kind))


def is_code(gold: Gold) -> bool:
    return gold.modality == "code" and bool(code_ranges(gold))
