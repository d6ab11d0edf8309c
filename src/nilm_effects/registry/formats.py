"""The table of data formats.

Each format is read by the module of the same name in `datasets/formats/`. The class
`datasets.FormatReader` describes the functions of such a module.
"""

from typing import NamedTuple


class DataFormat(NamedTuple):
    """The facts about a format that are needed without reading its files."""

    citation: str = "[cite the recordings here]"  # for the methods paragraph of the report
    published_as: str | None = None  # where to find a public data set; `fetch` accepts only these
    urls: tuple[str, ...] = ()  # of its archives, if they can be downloaded directly
    default_terms: tuple[str, ...] = ()  # the built-in characteristics that `init` suggests testing
    needs_timezone: bool = False  # whether its timestamps may be local times with no UTC offset
    location: tuple[float, float] | None = None  # roughly, as latitude and longitude, for solar


# The URLs come from other people's code and notes. We have never tried any of them.
_IDEAL_URL = "https://datashare.ed.ac.uk/bitstream/handle/10283/3647/{}.zip"
_IDEAL_PARTS = ("metadata_and_surveys", "household_sensors", "room_and_appliance_sensors")
_LOUGHBOROUGH = (52.77, -1.21)

# Detection tries the formats in this order. Files that none of them recognises are a `table`.
FORMATS = {
    "table": DataFormat(needs_timezone=True),
    "nilmtk": DataFormat(
        "[cite the data set here], as converted by NILMTK (Batra et al., e-Energy 2014)"
    ),
    "ideal": DataFormat(
        "IDEAL (Goddard et al., 2021, doi:10.7488/ds/2836)",
        published_as="doi:10.7488/ds/2836",
        urls=tuple(map(_IDEAL_URL.format, _IDEAL_PARTS)),
        default_terms=("occupants", "bedrooms"),
        location=(55.95, -3.19),  # Edinburgh
    ),
    "plegma": DataFormat(
        "Plegma (Athanasoulias et al., doi:10.15129/3b01a6c6-2efd-424a-b8b8-5fe7fa445ded)",
        published_as="doi:10.15129/3b01a6c6-2efd-424a-b8b8-5fe7fa445ded",
        urls=("https://pure.strath.ac.uk/ws/portalfiles/portal/180681715/PlegmaDataset_Clean.7z",),
        needs_timezone=True,
        location=(37.98, 23.73),  # Athens
    ),
    "enertalk": DataFormat(
        "ENERTALK (Shin, Lee, Han, Yim, Rhee and Lee, Scientific Data 6:193, 2019)",
        published_as="figshare collection 4502780",
        location=(37.57, 126.98),  # Seoul
    ),
    "refit": DataFormat(
        "REFIT (Murray, Stankovic and Stankovic, 2017, doi:10.1038/sdata.2016.122)",
        published_as="doi:10.1038/sdata.2016.122",
        urls=("https://pureportal.strath.ac.uk/files/62090184/CLEAN_REFIT_081116.7z",),
        default_terms=("occupants", "bedrooms", "appliances_owned", "dwelling_type"),
        location=_LOUGHBOROUGH,
    ),
    "redd": DataFormat(
        "REDD (Kolter and Johnson, SustKDD 2011)",
        published_as="Kolter and Johnson, SustKDD 2011",
        location=(42.36, -71.06),  # Boston
    ),
    "ukdale": DataFormat(
        "UK-DALE (Kelly and Knottenbelt, 2015, doi:10.1038/sdata.2015.7)",
        published_as="doi:10.1038/sdata.2015.7",
        urls=(
            "https://dap.ceda.ac.uk/edc/efficiency/residential/EnergyConsumption/Domestic/"
            "UK-DALE-2017/UK-DALE-FULL-disaggregated/ukdale.zip",
        ),
        location=(51.51, -0.13),  # London
    ),
    "simulated": DataFormat(location=_LOUGHBOROUGH),
}
PUBLIC_DATA_SETS = [name for name, facts in FORMATS.items() if facts.published_as]
