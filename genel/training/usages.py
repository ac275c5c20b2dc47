"""The kinds of entity that English calls by a part of their titles, and the words that it sets around them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    share: float  # of the stubs, relative to the others'
    patterns: tuple[str, ...]  # in RE2, for `title|description`; peers have the same `kind` and `rest`
    frames: str  # joined by `|`, with `{}` for one mention or several
    topic: str = ""  # words of the texts in which they come up
    by_place: bool = False  # whether a name may be cut to the place or school that it starts with
    common: bool = False  # whether the names are common nouns
    tabled: bool = False  # whether they also stand in tables and results
    fewest: int = 3  # peers that make a group


_NAME = r"(?P<name>\p{Lu}[^ ,(|]*(?: \p{Lu}[^ ,(|]*){0,3}?)"
_LETTERS = r"(?:[A-Z]\.?){1,4}[A-Z]\.?"
_YEAR = r"(?P<name>\d{4}(?:–\d+)?)"
_WHERE = r"(?P<rest>, [^|]+| \([A-Z\d][^|]+\))?\|"
_SPORTS = "football|basketball|baseball|soccer|softball|lacrosse|ice hockey|volleyball|wrestling"
_FIELDS = "[a-z]{4}ics|ology|ing|istry|etry|ture|sports?|law|music|science|theory|cricket|anatomy|botany|finance|chess"
_FIRMS = r"Group|Corporation|Inc\.|Company|plc|Holdings|Airlines|Motors|Investments|Bank"
_CONTESTS = "World Cup|World Championships?|(?:Premier|National|Champions) League|(?:First|Second) Division|League Cup"
_BODIES = "(?:National|Legislative) (?:Assembly|Council)|Senate|Parliament|(?:Supreme|High) Court|Navy|Army"
_OWNER = r"(?P<rest>\p{Lu}[\pL']*(?: \p{Lu}[\pL']*){0,2})"
_PLAYING = (
    "played for {}|signed for {}|joined {}|made a debut for {}|scored against {}|a match against {}|lost to {}|beat {}|"
    "a 3–1 win over {}|defeated by {}|coached {}|captained {}|two seasons with {}|{} won the final|{} finished third|"
    "drawn with {}|{} led at half time|appearances for {}|the opponents were {}|{} were knocked out"
)
_SEVERAL = "the {kinds} of {}|{} {kinds}|the {kind} of {}|the {} {kind}"

PLACES = Usage(
    0.11,
    (rf"^{_NAME}(?P<rest>(?:,(?: \p{{Lu}}[^ ,|]+)+)+)\|",),
    "born in {}|died in {}|grew up in {}|near {}|north of {}|the town of {}|the villages of {}|passes through {}|"
    "lives in {}|a school in {}|held in {}|buried at {}|a visit to {}|the city of {}|areas of {}|"
    "across {}|from {}|in {}|the government of {}|the people of {}",
)
USAGES = (
    PLACES,
    Usage(
        0.11,
        (rf"^{_NAME} (?P<rest>(?:(?:(?:wo)?men's )?(?:national|cricket)[^|]*|\w+ Cup) team)\|",),
        f"{_PLAYING}|represented {{}}|caps for {{}}",
        "played",
        tabled=True,
    ),
    Usage(
        0.15,
        (
            rf"^{_NAME} (?P<rest>(?:[A-Z]\.){{2,}}|R?A?FC|GAA|(?:County )?(?:Cricket|Football|Rugby) Club)\|",
            rf"^(?P<rest>{_LETTERS}) {_NAME}\|[^|]*(?:club|team)",
            rf"^{_NAME}\|[^|]{{0,40}}?(?P<rest>(?:rugby \w+|\w+) (?:team|club|franchise))\b",
        ),
        f"{_PLAYING}|on loan to {{}}|transferred to {{}}|clubs such as {{}}",
        "played",
        by_place=True,
        tabled=True,
    ),
    Usage(
        0.07,
        (rf"^(?P<name>\p{{Lu}}\S* \p{{Lu}}[^|]*?) (?P<rest>(?:(?:wo)?men's )?(?:{_SPORTS}))\|",),
        f"{_PLAYING}|an assistant coach at {{}}|upset #4 {{}}",
        "college coach",
        by_place=True,
        tabled=True,
    ),
    Usage(
        0.03,
        (rf"^(?P<kind>University) of {_NAME}\|", rf"^{_NAME} (?P<kind>University|College)\|"),
        "studied at {}|graduated from {}|a professor at {}|a degree from {}|researchers at {}|taught at {}",
        "professor",
    ),
    Usage(
        0.09,
        (
            rf"^{_NAME} (?P<kind>County|Township|District|Province|Municipality|Oblast|Region|State){_WHERE}",
            rf"^(?:London |Metropolitan )?(?P<kind>Province|Borough|Shire|Canton|Gmina|County)(?: of)? {_NAME}{_WHERE}",
        ),
        f"{_SEVERAL}|{_SEVERAL}|bordered by the {{kinds}} of {{}}|parts of {{}} {{kinds}}",
    ),
    Usage(
        0.04,
        (
            rf"^(?P<rest>Electoral district of|Division of) {_NAME}(?: \([^|]+\))?\|",
            rf"^{_NAME} (?P<rest>\([^|]*(?:constituency|electoral district|electorate)\))\|",
        ),
        "the seat of {}|the seats of {}|member for {}|MP for {}|elected for {}|contested {}|the candidate for {}",
        "politician member",
    ),
    Usage(
        0.04,
        (
            rf"^{_NAME} (?P<kind>River|Island|Lake|Airport|Abbey|Castle|Valley|Glacier){_WHERE}",
            rf"^{_NAME} (?P<rest>railway|tube|metro|International) (?P<kind>station|Airport)\|",
            rf"^(?P<kind>River|Lake|Battle|Siege|Treaty|Kingdom|Duchy)(?: of)? {_NAME}{_WHERE}",
            rf"^(?P<rest>(?:Roman Catholic )?)(?P<kind>Diocese) of {_NAME}\|",
        ),
        _SEVERAL,
    ),
    Usage(
        0.02,
        (rf"^{_NAME} (?P<kind>language)\|",),
        "spoke {}|translated into {}|written in {}|the name ({}: Ara)|fluent in {}|the {} word for|sung in {}",
    ),
    Usage(0.01, (rf"^{_NAME} (?P<kind>people)\|",), "of {} descent|{} settlers|the {} minority|{} tribes|ethnic {}"),
    Usage(
        0.03,
        (rf"^{_NAME} Party (?P<rest>of [^|(]+|\([^|]+\))\|", rf"^(?P<rest>\w+(?:an|ish)) {_NAME} Party\|"),
        "a {} politician|the {} candidate|elected as a {}|the {} government|a {} MP|{} won the seat|the {} leader",
        "politician",
    ),
    Usage(
        0.01,
        (rf"^(?P<rest>USS|HMS|HMAS|SMS) {_NAME}(?: \([^|]+\))?\|",),
        "aboard {}|the ship {}|in command of the {}|the cruiser {}|escorted by {}|the crew of the {}",
        "navy",
    ),
    Usage(
        0.025,
        (rf"^(?:The )?{_NAME},? (?:{_FIRMS}){_WHERE}",),
        "shares in {}|{} said in a statement|a spokesman for {}|{} shares fell|bought by {}|an analyst at {}|{} Inc.",
        "company",
    ),
    Usage(
        0.015,
        (
            rf"^(?:The )?{_NAME} \((?P<kind>magazine|newspaper|journal)\)\|",
            rf"^The {_NAME}(?: \([^|]+\))?\|[^|]*(?P<kind>magazine|newspaper)",
        ),
        "according to {}|told {}|{} reported|the {} {kind}|an article in {}|writes for {}|{kinds} such as {}",
    ),
    Usage(
        0.04,
        (
            r"^\p{Lu}[^ |]+ (?P<name>\p{Lu}[^ ,|]+)(?: \([^|]+\))?\|(?:former |retired )?(?P<rest>\p{Lu}\w+) "
            r"(?:(?:former|retired|professional|international) )*(?P<kind>[a-z]+(?:er|or|ist|ian)|[a-z]+ player)\b",
        ),
        "{} said|with {}|according to {}|by {}|replaced {}|the {kind} {}|alongside {}|{} won",
        tabled=True,
    ),
    Usage(
        0.15,
        (
            rf"^{_YEAR} (?P<rest>[^|]+ (?:season|team))\|",
            rf"^{_YEAR} (?P<rest>[^i(|–][^|–]+)\|",
            rf"^(?P<rest>[^|]+ (?:Club in|Contest)) {_YEAR}\|",
            rf"^(?P<rest>[^|]+ at the) {_YEAR} (?P<kind>[^|–]+)\|",
        ),
        "in {}|in {}|won in {}|took part in {}|again in {}|the winner in {}|runner-up in {}|during {}|after {}",
    ),
    Usage(
        0.10,
        (r"^(?P<name>[^|(]+) \((?P<rest>[^|]+)\)\|",),
        "{}|with {}|including {}|known for {}|such as {}|and {} was|by {}|about {}",
    ),
    Usage(
        0.015,
        (
            r"^(?P<rest>[^|\d]+?)(?: State)? (?P<name>(?:Route|Highway) \d+)\|",
            r"^(?P<name>(?:Interstate|U\.S\. Route) \d+) in (?P<rest>[^|]+)\|",
        ),
        "a junction with {}|crosses {}|ends at {}|north on {}|the exit for {}|served by {}|along {}",
        "highway",
    ),
    Usage(
        0.04,
        (
            rf"^{_OWNER} (?P<name>{_CONTESTS}|{_BODIES})\|",
            rf"^(?P<name>{_BODIES}|Prime Minister|Governor|Attorney General) of (?:the )?{_OWNER}\|",
        ),
        "in the {}|the {} was|of the {}|to the {}|for the {}|at the {}",
        fewest=1,
    ),
    Usage(
        0.015,
        (r"^(?P<name>[A-Z][a-z]+(?: [a-z]+)?) (?P<kind>film|music|fiction|poetry|architecture|climate|engineering)\|",),
        "a blend of {} {kind}|{kind} in styles such as {}|{} and other sorts of {kind}|{} or popular {kind}",
        common=True,
    ),
    Usage(
        0.05,
        (
            r"^(?P<rest>[A-Z][a-z]+) (?P<name>[a-z]{4,})\|.",
            rf"^(?P<name>[A-Z][a-z]+(?: [a-z]+)*) \((?P<rest>(?:[a-z]+ )?[a-z]*(?:{_FIELDS}))\)\|",
        ),
        "the {}|a {} is|with {}|of {}|its {}|such as {}",
        common=True,
        fewest=1,
    ),
)
