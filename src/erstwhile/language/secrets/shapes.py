"""Secrets that are known by their own shape: a vendor's prefix, or the armour of a private key."""

from erstwhile.language.secrets.rule import Rule

# Each shape under a piece of text that it always holds.
_VENDOR_SHAPES = {
    "sk-": r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,})",
    "k_live_": r"[sr]k_live_\w{10,}",
    "k_test_": r"[sr]k_test_\w{10,}",
    "whsec_": r"whsec_[\w+/=]{20,}",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{20,}}" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{22,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "xox": r"xox[abeprs]-[\w-]{10,}",
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "AKIA": r"AKIA[A-Z0-9]{16}\b",
    "ASIA": r"ASIA[A-Z0-9]{16}\b",
    "AIza": r"AIza[\w-]{30,}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "GOCSPX-": r"GOCSPX-[\w-]{20,}",
    "hf_": r"hf_[A-Za-z0-9]{30,}",
    "npm_": r"npm_[A-Za-z0-9]{30,}",
    "pypi-": r"pypi-Ag[\w-]{30,}",
    "gsk_": r"gsk_[A-Za-z0-9]{30,}",
    "xai-": r"xai-[A-Za-z0-9]{30,}",
    "pplx-": r"pplx-[A-Za-z0-9]{30,}",
    "r8_": r"r8_[A-Za-z0-9]{30,}",
    "SG.": r"SG\.[\w-]{16,}+\.[\w-]{16,}",
    "_v1_": r"do[opr]_v1_[a-f0-9]{40,}",
    "shpat_": r"shpat_[a-fA-F0-9]{30,}",
    "hvs.": r"hvs\.[\w-]{24,}",
    "lin_api_": r"lin_api_\w{30,}",
    "tskey-": r"tskey-[\w-]{20,}",
    "AGE-SECRET": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    "eyJ": r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    ":AA": r"\d{8,10}:AA[\w-]{30,}",
    "erst_": r"erst_(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{32,}",
    "shpss_": r"shpss_[a-fA-F0-9]{30,}",
    "glrt-": r"glrt-[\w-]{20,}",
    "glsa_": r"glsa_\w{32,}",
    "dckr_pat_": r"dckr_pat_[\w-]{20,}",
    **{f"sq0{kind}-": rf"sq0{kind}-[\w-]{{22,}}" for kind in ("atp", "csp")},
    "ATATT": r"ATATT3[\w=-]{30,}",
    "dapi": r"dapi[a-f0-9]{32}\b",
    "ntn_": r"ntn_[A-Za-z0-9]{40,}",
    "sbp_": r"sbp_[a-f0-9]{40}",
    "sb_secret_": r"sb_secret_[\w-]{20,}",
    **{f"sntry{kind}_": rf"sntry{kind}_[\w+/=]{{40,}}" for kind in "su"},
    "PMAK-": r"PMAK-[a-f0-9-]{50,}",
    "figd_": r"figd_[\w-]{30,}",
    "dp.": r"dp\.(?:pt|st|sa)\.[\w.-]{40,}",
}
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"

RULES = (
    Rule(
        ("private key",),
        # To the closing line; or, where the key was cut short, for as long as base64 follows.
        rf"(?P<value>-----BEGIN{_KEY_LABEL}(?:(?:[^-]++|-(?!----))*+-----END{_KEY_LABEL}"
        r"|(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{16,}+)++))",
    ),
    Rule(
        tuple(cue.lower() for cue in _VENDOR_SHAPES),
        rf"(?a)(?:(?<![\w-])|(?<=\\n))(?P<value>{'|'.join(_VENDOR_SHAPES.values())})",
        after_cue=r"[\w.+/=-]{8}",
    ),
)
