"""The other ways to write a person's name: `Dan Rivers` may be `Daniel Rivers`, or `Dan T. Rivers`."""

import re
from string import ascii_lowercase

from genel.kb.titles import fold

_GIVEN_NAMES = """
    albert al, alexander alex, alfred alf, andrew andy, anthony tony, benjamin ben, bernard bernie, bradley brad,
    catherine cathy, charles charlie chuck, christopher chris, daniel dan danny, david dave, deborah debbie, donald don,
    douglas doug, edward ed eddie ted, elizabeth liz beth betty, eugene gene, frederick fred, geoffrey geoff,
    gerald gerry jerry, gregory greg, henry harry hank, jacob jake, james jim jimmy, jeffrey jeff, jennifer jenny,
    john jack johnny, jonathan jon, joseph joe, joshua josh, katherine kate kathy, kenneth ken kenny, lawrence larry,
    leonard len, margaret maggie peggy, matthew matt, michael mike mick, nicholas nick, patricia pat, patrick pat,
    peter pete, philip phil, raymond ray, rebecca becky, richard dick rick, robert bob bobby rob, ronald ron,
    samuel sam, stanley stan, stephen steve, steven steve, susan sue, theodore ted, thomas tom tommy, timothy tim,
    victor vic, vincent vince, walter walt, william bill billy will, zachary zach
"""
_GROUPS = [group.split() for group in _GIVEN_NAMES.split(",")]
_ALIKE = {name: [each for group in _GROUPS if name in group for each in group] for names in _GROUPS for name in names}
_NAME = re.compile(r"(\w+)( \w+\.?)? (\w[\w'’-]+)")


def other_forms(surface: str) -> list[str]:
    """With the given name long or short, and with a middle name left out or an initial put in."""
    if not (name := _NAME.fullmatch(surface)) or not all(part[0].isupper() for part in surface.split()):
        return []
    first, middle, last = map(fold, name.groups(""))
    if first not in _ALIKE:
        return []
    middles = [""] if middle else ascii_lowercase
    forms = [*(given + middle + last for given in _ALIKE[first]), *(first + each + last for each in middles)]
    return [form for form in dict.fromkeys(forms) if form != first + middle + last]
