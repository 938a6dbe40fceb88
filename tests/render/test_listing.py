import lxml.html

from bayesgrade_xl.render.listing import Cell, RowName, listing
from bayesgrade_xl.render.templating import Templates


def test_every_part_of_a_row_stays_text():
    names = [RowName("<A>", "<id>", "a.html", "<why>")]
    columns = {"<Grade>": [Cell("<9>", "<B>", "<8 to 10>")], "Room": ["<1>"]}
    table = listing(Templates(), "<Name>", names, columns, text_columns={"Room"}, groups=[0])
    tree = lxml.html.fromstring(f"<table><tr>{table.headings}{table.rows}</table>")
    assert [[cell.text_content().strip() for cell in row] for row in tree] == [
        ["<Name>", "<Grade>", "Room"],
        ["<A> (<id>) <why>", "<9> <B> (<8 to 10>)", "<1>"],
    ]
    assert tree.xpath("//@data-group | //@href | //td/@class") == ["0", "a.html", "text"]
    assert not table.spare_rows


def test_rows_past_500_are_spare_and_spelt_as_the_script_reads_them():
    table = listing(Templates(), "Name", [RowName('"Kit" O\'Neil')] * 502, {})
    assert (table.size, table.rows.count("<tr>"), table.spare_rows.count("<tr>")) == (502, 500, 2)
    assert "&quot;Kit&quot; O&#x27;Neil" in table.spare_rows
