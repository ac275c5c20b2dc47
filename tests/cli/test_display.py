from genel import Alternative, Link
from genel.cli.display import print_links
from genel.kb.titles import url_of


def test_a_table_of_links(capsys):
    own = Link(0, 1, "Acme", None, 0.9, (), 0.9, description="makes anvils")
    print_links("abc", [own])
    assert capsys.readouterr().out.split() == [
        "Mention",
        "Entity",
        "Score",
        "Description",
        "a",
        "Acme",
        "0.90",
        "makes",
        "anvils",
    ]
    club = Link(1, 2, "The 1% Club", url_of("The 1% Club"), 0.9, (), 0.9)
    print_links("abc", [own, club, Link(2, 3, None, None, 0.54, (Alternative("Acme", None, 0.54),), 0.5)])
    printed, messages = capsys.readouterr()
    assert "/wiki/The_1%25_Club" in printed and "Acme (0.54)" in printed and "None" not in printed
    assert "under the --threshold" in messages
