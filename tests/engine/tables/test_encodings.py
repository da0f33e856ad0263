"""A text file is read in its own encoding, or refused with the cause and the remedy."""

import pytest

from engine.runtime.errors import InputError
from engine.tables import text

REMEDY = "UTF-8, or choose its encoding, such as .* --encoding"


def names_of(table):
    return ",".join(column.name for column in table.columns)


@pytest.mark.parametrize("rows", [20, 20_000])
@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        *(
            ("温度 ℃,größe ✅😀", each)
            for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        ("x,y", "utf-16-le"),
        ("Größe,Preis €", "cp1252"),
        ("T (°C),x", "cp1252"),
        ("año,país", "cp1252"),
        ("Outdoor temperature (°C),Relative humidity of the air", "cp1252"),
        ("价格,面积", "gbk"),
        ("房价,卧室数量", "gbk"),
        ("價格,面積", "big5"),
        ("日期,測站", "big5"),
    ],
)
def test_encodings_are_recognised_and_guesses_are_noted(read, names, encoding, rows):
    found = read((names + "\r\n" + "1.5,2\r\n" * rows).encode(encoding))
    assert (names_of(found), found.rows) == (names, rows)
    note = f"Read as {found.reading.encoding} text."
    assert (note in " ".join(found.notes)) != encoding.startswith("utf")


@pytest.mark.parametrize("symbol", ["±5%", "σ²", "½″", "№", "㎡", "Ω·m", "\ufffd"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, symbol):
    assert names_of(read(f"x,{symbol}\n" + "1.5,2\n" * 20)) == f"x,{symbol}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("padding", range(5))
def test_the_end_of_the_sample_may_fall_inside_a_character(read, encoding, padding):
    names = "城市名称,所在地区" + "x" * padding
    assert names_of(read((names + "\n" + "北京市,华北地区\n" * 9000).encode(encoding))) == names


def test_a_legacy_label_that_is_valid_utf8_by_chance_decides_nothing(read):
    content = "性别,年龄,收入\n" + "女,30,1.5\n" * 50 + "男,40,2.5\n"
    assert read(content.encode("gbk")).column("性别").levels == ("女", "男")


def test_a_column_of_two_labels_may_be_all_the_chinese_there_is(read):
    content = "x,sex\n" + "1,男\n2,女\n" * 50  # In GBK, the second is valid UTF-8 too.
    assert read(content.encode("gbk")).column("sex").levels == ("女", "男")


def test_letters_far_into_a_file_tell_its_encoding(read):
    content = "x,city\n" + "1,Rome\n" * 200_000 + "2,Zürich\n"
    assert read(content.encode("cp1252")).column("city").levels == ("Rome", "Zürich")


@pytest.mark.parametrize(("name", "encoding"), [("面积", "gbk"), ("測項", "big5")])
def test_letters_that_fit_several_encodings_are_shown_for_the_user_to_choose(read, name, encoding):
    content = (f"{name},x\r\n" + "1.5,2\r\n" * 20).encode(encoding)
    with pytest.raises(InputError, match=f"“{name}” in .*{REMEDY}"):
        read(content)
    assert names_of(read(content, encoding=encoding)) == f"{name},x"


def test_a_chosen_encoding_is_used_or_refused(read):
    content = "цена,x\n1,2\n3,4\n".encode("cp1251")
    assert read(content, encoding="cp1251").columns[0].name == "цена"
    with pytest.raises(InputError, match=f"as utf-8 text: line 1 .* 0xF6.*{REMEDY}"):
        read(content, encoding="utf-8")
    with pytest.raises(InputError, match=f"cannot be read as utf-16 text.*{REMEDY}"):
        read(content, encoding="utf-16")


@pytest.mark.parametrize("header", ["城市,价格", "x,价格", "durée,x", "\ufeffgröße,año"])
@pytest.mark.parametrize("byte", [0x81, 0xE9, 0xFF])
@pytest.mark.parametrize(
    ("rows", "line"), [(5, 1), (5, 6), (30_000, 1), (30_000, 3), (30_000, 29_000)]
)
def test_a_bad_byte_in_utf8_is_refused_with_its_line(read, header, byte, rows, line):
    lines = [header.encode(), *[b"1.5,2"] * rows, b""]
    lines[line - 1] += bytes([byte])
    with pytest.raises(InputError, match=f"utf-8 text: line {line} .* 0x{byte:X}.*{REMEDY}"):
        read(b"\n".join(lines))


@pytest.mark.parametrize("header", ["城市,价格", "durée,x"])
@pytest.mark.parametrize("rows", [5, 30_000])
def test_utf8_that_breaks_off_in_a_character_is_refused_with_its_line(read, header, rows):
    with pytest.raises(InputError, match=f"line {rows + 2} .* 0xE5"):
        read((header + "\n" + "1,2\n" * rows + "3,北").encode()[:-1])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "bad"), [("utf-8", b"\xff"), ("utf-16-be", b"\xdc\x00")])
def test_the_line_of_a_bad_byte_is_counted_across_blocks(read, monkeypatch, end, encoding, bad):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1001)
    rows = f'1,"a{end}b"{end}' * 20_000
    with pytest.raises(InputError, match="line 40002 "):
        read(f"x,größe{end}{rows}".encode(encoding) + bad + rows.encode(encoding))


def test_a_bad_byte_in_arff_is_refused_too(read):
    with pytest.raises(InputError, match=r"line 5 .* 0xFF"):
        read("@relation r\n@attribute größe real\n@data\n1\n".encode() + b"2\xff\n")
