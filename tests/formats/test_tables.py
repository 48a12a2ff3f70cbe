import zipfile
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from avviewer.formats.photo_tables import read_details, read_discs
from avviewer.formats.tables import write_table
from avviewer.photo.details import Details
from avviewer.vessels.disc import Disc
from avviewer.vessels.errors import UserError

PHOTOS = [Path("/x/p1.OD.jpg"), Path("/x/p1.OS.jpg")]
WANTED = dict(zip(PHOTOS, [Details("007", "OD", "2024-03-25", 4.5), Details("007", "OS", "2024-04-02")], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "image,patient,eye,visit,scale\np1.OD.jpg,007,OD,2024-03-25,4.5\np1.OS.jpg,007,OS,2024-04-02,\n",
        "\ufeffOur cohort;;\r\n\r\nFile name;Patient ID;EYE;Date;µm per pixel\r\n"
        "P1.od;007;right;25.03.2024;4,5\r\n;;;;\r\np1.OS;007;L;2.4.24;n/a",
        "eye\timage\tvisit\tpatient\tscale\n"
        "R\tC:\\far\\x\\p1.OD.jpg\t3/25/2024\t007\t4.5\no.s.\tp1.OS.png\t4/2/2024 0:00\t007\n",
        'image,patient,eye,visit,scale\np1.OD,007,od,"March 25, 2024",4.5\np1.OS,007,os,2-Apr-24,\n',
        "image,patient,eye,visit,scale\np1.OD,007,od,2024/3/25,4.5\np1.OS,007,os,20240402,\n",
        "image,patient,eye,visit,scale\np1.OD,007\u00a0,\uff2f\uff24,45376,4.5\np1.OS,007,os,45384,\n",
    ],
)
def test_a_table_of_patients_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_details(tmp_path / "t.csv", PHOTOS).values == WANTED


def test_a_workbook_is_read_like_a_csv_and_rows_without_a_photo_are_named(tmp_path):
    sheet = (book := Workbook()).create_sheet("The second sheet")
    for row in (
        ["Title"],
        [],
        ["Image", "Patient", "Eye", "Visit", "Scale"],
        ["p1.OD", "007", "OD", date(2024, 3, 25), 4.5],
    ):
        sheet.append(row)
    sheet.append(["p1.OS", "007", "OS", datetime(2024, 4, 2)])
    sheet.append([12, 8, None, "baseline"])
    book.save(tmp_path / "t.xlsx")
    matched = read_details(tmp_path / "t.xlsx", PHOTOS)
    assert (matched.values, matched.problems) == (WANTED, ["t.xlsx, row 6 was left out: there is no photo 12."])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p1.OD,R,01/02/2024,", "first or second"),
        ("p1.OD,both,,", "not an eye"),
        ("p1.OD,,,0.004", "micrometers"),
        ("twin.jpg,R,,", "with its folder"),
    ],
)
def test_an_ambiguous_cell_is_named_with_its_row(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"image,eye,visit,scale\n{row}\n")
    with pytest.raises(UserError, match=f"row 2: .*{message}"):
        read_details(tmp_path / "t.csv", [*PHOTOS, Path("/a/twin.jpg"), Path("/b/twin.jpg")])


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,diameter\np1.OD,10.5,20,30\n",
        "\ufeffImage;Diameter;X;Y\r\n\r\nP1.od.JPG;30;10,5;20\r\n;;;\r\n",
        'Discs, spring\n\n image \tx\ty\tdiameter\tnote\n"eyes\\p1.OD.jpg"\t10.5\t20\t30\tfine\n',
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "discs.csv").write_bytes(text.encode())
    discs = read_discs(tmp_path / "discs.csv", [Path("eyes/p1.OD.jpg"), Path("eyes/p1.OS.jpg")])
    assert discs.values == {Path("eyes/p1.OD.jpg"): Disc(10.5, 20, 30, vouched=True)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,"1,234",2,3', "row 2: 1,234 could be"),
        ("a,1,5,2,3", "more cells"),
        ("a,nan,2,3", "not a number"),
        ("a,1,2,0", "above zero"),
        ("a,1,2,3\nA,1,2,4", "row 3: A is listed twice"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, rows, message):
    (tmp_path / "discs.csv").write_text(f"image,x,y,diameter\n{rows}")
    with pytest.raises(UserError, match=message):
        read_discs(tmp_path / "discs.csv", [])


@pytest.mark.parametrize("cell", ["2,645.0", "2.645,0", "2\xa0645", "2645"])
def test_thousands_are_read_where_they_leave_no_doubt(tmp_path, cell):
    (tmp_path / "discs.csv").write_text(f"image;x;y;diameter\na;{cell};2;3", encoding="utf-8")
    assert read_discs(tmp_path / "discs.csv", [Path("a.png")]).values[Path("a.png")].x == 2645


def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_it_was(tmp_path):
    write_table(tmp_path / "patients.csv", ("image", "patient"), [{"image": "é", "patient": "=1+1"}])
    assert (tmp_path / "patients.csv").read_text("utf-8") == "\ufeffimage,patient\né,'=1+1\n"
    assert read_details(tmp_path / "patients.csv", [Path("é.png")]).values[Path("é.png")].patient == "=1+1"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads a text as a table of patients."""
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read(text, photos=PHOTOS, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_details(path, photos)

    return read


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("cp1252", ","), ("utf-16", "\t")])
def test_excels_own_text_files_are_read(read, encoding, delimiter):
    text = "image|patient|scale (µm/px)\r\nSøren|Muñoz–1|4\r\n".replace("|", delimiter)
    assert read(text, [Path("Søren.jpg")], encoding).values == {Path("Søren.jpg"): Details("Muñoz–1", um_per_px=4)}


@pytest.mark.parametrize(("number_format", "code"), [("000", "007"), ('"P-"00\\-00', "P-00-07"), ("General", "7")])
def test_a_workbook_gives_codes_as_they_are_shown_and_a_merged_cell_to_both_eyes(tmp_path, number_format, code):
    sheet = (book := Workbook()).active
    for row in ([], [None, "patient", "image", "eye"], [None, 7, "p1.OD", "R"], [None, None, "p1.OS", "OI"]):
        sheet.append(row)
    sheet["B3"].number_format = number_format
    sheet.merge_cells("B3:B4")
    book.copy_worksheet(sheet).title = "Site B"
    book.save(tmp_path / "t.xlsx")
    matched = read_details(tmp_path / "t.xlsx", PHOTOS)
    assert list(matched.values.values()) == [Details(code, "OD"), Details(code, "OS")]
    assert matched.notes == ["Only the sheet Sheet of t.xlsx was read, not Site B."]


@pytest.mark.parametrize("cell", ["#REF!", "1.23457E+11"])
def test_a_code_that_the_spreadsheet_has_spoiled_is_refused(tmp_path, cell):
    book = Workbook()
    for row in (["image", "patient"], ["p1.OD", cell]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UserError, match="row 2: the spreadsheet has turned"):
        read_details(tmp_path / "t.xlsx", PHOTOS)


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="7"/>'
    rows = (cell.format("image") + cell.format("patient"), cell.format("p1.OD") + number)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="A">{body}</table:table>')
    matched = read_details(tmp_path / "t.ods", PHOTOS)
    assert matched.values == {PHOTOS[0]: Details("7")}
    assert "zeros" in matched.notes[0]


def test_a_workbook_that_is_damaged_or_has_a_stray_cell_far_out_is_refused(tmp_path):
    (book := Workbook()).active["XFD5000"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UserError, match="reaches to XFD5000"):
        read_details(tmp_path / "t.xlsx", PHOTOS)
    (tmp_path / "t.xlsx").write_bytes((tmp_path / "t.xlsx").read_bytes()[:900])
    with pytest.raises(UserError, match="damaged"):
        read_details(tmp_path / "t.xlsx", PHOTOS)


@pytest.mark.parametrize("heading", ["subject_id", "MRN", "Patient No", "Pat.-Nr.", "ParticipantID", "Patient #"])
def test_the_usual_headings_for_a_patient_are_understood(read, heading):
    assert read(f"File name,{heading},eye\np1.OD,P1,R").values == {PHOTOS[0]: Details("P1", "OD")}


def test_columns_that_are_not_read_are_named_and_a_name_or_birth_date_is_never_taken(read):
    matched = read("image,MRN,subject_id,Date (of birth),Patient name\np1.OD,991,S1,1951-02-03,Ada")
    others = (("MRN", "991"), ("Date (of birth)", "1951-02-03"), ("Patient name", "Ada"))
    assert matched.values == {PHOTOS[0]: Details("S1", others=others)}
    assert matched.notes[0].endswith(': "MRN", "Date (of birth)", "Patient name".')
    with pytest.raises(UserError, match=r'needs a header row.*"Kennung"'):
        read("Our cohort\nBild;Kennung\np1.OD;P1")


def test_other_columns_are_kept_as_typed_but_for_a_decimal_comma(read):
    text = "Our cohort\nimage;BMI (kg/m²);site;site;Axial length (mm)\np1.OD;23,5;007;a, b;24,10\np1.OS;−1;=A1;;241"
    matched = read(text)
    first, second = matched.values.values()
    assert first.others == (
        ("BMI (kg/m²)", "23.5"),
        ("site", "007"),
        ("site (2)", "a, b"),
        ("Axial length (mm)", "24.10"),
    )
    assert second.others[0][1] == "-1"
    assert (first.axial_length_mm, second.axial_length_mm) == (24.1, None)
    assert "row 4: the axial length is 241" in matched.notes[-1]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("scale (px/mm)", 80), ("pixels_per_mm", 80), ("Scale [pixels per micron]", 0.08), ("scale_px_mm", 80)),
        *(("scale (mm/px)", 0.0125), ("Pixel size (mm)", 0.0125), ("microns/pixel", 12.5), ("scale (µm)", 12.5)),
    ],
)
def test_a_scale_is_read_in_the_unit_of_its_heading(read, heading, cell):
    assert read(f"image,{heading}\np1.OD,{cell}").values[PHOTOS[0]].um_per_px == 12.5


def test_a_unit_that_does_not_fit_is_refused(read, tmp_path):
    with pytest.raises(UserError, match="unit"):
        read("image,scale (px/degree)\np1.OD,30")
    (tmp_path / "discs.csv").write_text("image,x,y,diameter (mm)\na,1,2,1.8")
    with pytest.raises(UserError, match="in pixels"):
        read_discs(tmp_path / "discs.csv", [])


@pytest.mark.parametrize(
    ("other", "visit"), [("24-02-09", None), ("19-05-99", "2002-11-24"), ("3-12-24", "2002-11-24"), ("", None)]
)
def test_a_two_digit_year_is_placed_only_where_the_table_settles_it(read, other, visit):
    text = f"image,visit\np1.OD,24-11-02\np1.OS,{other}"
    if visit:
        assert read(text).values[PHOTOS[0]].visit == visit
    else:
        with pytest.raises(UserError, match="row 2: in 24-11-02, the year could come first or last"):
            read(text)


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2025, 12, 31)), min_size=2, max_size=2),
    st.sampled_from(
        [
            "%y-%m-%d",
            "%d-%m-%y",
            "%m/%d/%y",
            "%y/%m/%d",
            "%d/%m/%y",
            "%y-%m-%d 10:30",
            "%d.%m.%y",
            "%d/%m/%Y",
            "%m/%d/%Y",
        ]
    ),
)
def test_a_date_is_read_right_or_refused(read, days, form):
    try:
        found = read(f"image,visit\np1.OD,{days[0]:{form}}\np1.OS,{days[1]:{form}}").values
    except UserError:
        assert "." not in form
    else:
        assert [details.visit for details in found.values()] == list(map(str, days))


@pytest.mark.parametrize(
    ("cells", "visits"),
    [
        (("25/03/24", "31/07/23"), ["2024-03-25", "2023-07-31"]),
        (("25-Mar-24", "06/14/2023"), ["2024-03-25", "2023-06-14"]),
        (("25 March 24", "14Jun23"), ["2024-03-25", "2023-06-14"]),
        (("24-Nov-02", "31-Jan-03"), ["2002-11-24", "2003-01-31"]),
        (("24/11/02", "23/01/31"), ["2024-11-02", "2023-01-31"]),
        (("24/03/15", "25/03/18"), "the year could come first or last"),
        (("24/3/15", "25/3/18"), "the year could come first or last"),
        (("03-Mar-24", "02-Sep-25"), ["2024-03-03", "2025-09-02"]),
        (("25/03/24", ""), "the year could come first or last"),
        (("24-Mar-15", "24-Sep-20"), "the year could come first or last"),
        (("24-Nov-02", ""), "the year could come first or last"),
        (("01/02/24", "03/04/23"), "could come first"),
        (("17 March 2024 by nurse", "final"), ["17 March 2024 by nurse", "final"]),
        (("25 Mar 10:30", ""), "is not a date"),
    ],
)
def test_a_short_year_is_placed_by_the_other_rows_or_beside_a_named_month_by_custom(read, cells, visits):
    text = f"image,eye,visit\np1.OD,R,{cells[0]}\np1.OS,L,{cells[1]}"
    if isinstance(visits, str):
        with pytest.raises(UserError, match=visits):
            read(text)
    else:
        assert [details.visit for details in read(text).values.values()] == visits


def test_dates_beside_the_visits_are_read_with_their_times_and_still_copied(read):
    found = read("image,visit,Exam date\np1.OD,pre,25.03.2024 1:30 PM\np1.OS,post,unknown").values
    assert [(each.visit, each.date) for each in found.values()] == [("pre", "2024-03-25 13:30:00"), ("post", "")]
    assert found[PHOTOS[0]].others == (("Exam date", "25.03.2024 1:30 PM"),)


def test_ambiguous_dates_beside_the_visits_order_nothing_and_are_named(read):
    matched = read("image,visit,date\np1.OD,A,01/02/2024\np1.OS,B,02/01/2024")
    assert [each.date for each in matched.values.values()] == ["", ""]
    assert "row 2: in 01/02/2024, the day could come first or second" in matched.notes[-1]


@pytest.mark.parametrize(
    ("encoding", "codes"),
    [
        ("cp1252", "Núñez Gómez Ibáñez Pérez"),
        ("cp1252", "Conceição Jääskeläinen Søren Müller"),
        ("cp1251", "Иванов Петрова Смирнов Попова"),
        ("cp1253", "Νικολάου Γεωργίου Δημητρίου Ελένη"),
        ("cp1256", "محمد فاطمة خالد مريم"),
        ("gbk", "王伟 刘洋 赵敏 李四"),
        ("big5", "陳大文 張小明 林美麗 王志強"),
    ],
)
def test_a_table_in_a_code_page_reads_as_in_unicode_and_the_guess_is_named(read, encoding, codes):
    photos = [Path(f"{number}.jpg") for number in range(4)]
    text = "image,patient\r\n" + "".join(f"{number}.jpg,{code}\r\n" for number, code in enumerate(codes.split()))
    guessed, clean = read(text, photos, encoding), read(text, photos)
    assert [each.patient for each in guessed.values.values()] == codes.split()
    assert (guessed.values, clean.notes) == (clean.values, [])
    assert "does not name its encoding, and was read as" in guessed.notes[0]


@pytest.mark.parametrize(
    ("rows", "row"),
    [('p1.OD,P1,"hazy\np1.OS,P2,fine\n', 2), ('p1.OD,"P1,x\np1.OS,"P2,y\n', 2), ('p1.OD,P1,\np1.OS,"P2,fine', 3)],
)
def test_a_quotation_mark_that_is_never_closed_is_named_with_its_row(read, rows, row):
    with pytest.raises(UserError, match=f"row {row}: a quotation mark is never closed"):
        read(f"image,patient,note\n{rows}")


def test_a_text_that_is_cut_within_a_letter_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes("image,patient\np1.OD,Müller\np1.OS,José".encode("utf-8-sig")[:-1])
    with pytest.raises(UserError, match="cannot be read as text"):
        read_details(tmp_path / "t.csv", PHOTOS)


def test_a_timepoint_beside_dates_is_the_visit_and_a_month_is_a_date(read):
    found = read("image,date,timepoint\np1.OD,Sep-24,wet\np1.OS,2025-01-10,dry").values
    assert [(each.visit, each.date) for each in found.values()] == [("wet", "2024-09"), ("dry", "2025-01-10")]


def test_a_row_is_not_for_the_report_that_lies_beside_its_photo(read):
    assert list(read("image,patient\n7,P1", [Path("007.pdf"), Path("007.png")]).values) == [Path("007.png")]


def test_a_quoted_note_may_have_several_lines(read):
    found = read('image,patient,note\np1.OD,P1,"hazy,\ndark, small, again"\np1.OS,P2,a 5" print\n').values
    assert [dict(each.others)["note"] for each in found.values()] == ["hazy, dark, small, again", 'a 5" print']


def test_each_dropped_row_is_reported_with_its_reason(read):
    matched = read("image,patient\np1.OD.jpg,P1\n,P2\np9,P9\np1.OD,P3\n7,P7", [*PHOTOS, Path("007.jpg")])
    assert matched.values == {PHOTOS[0]: Details("P1"), Path("007.jpg"): Details("P7")}
    assert matched.problems == [
        "t.csv, row 3 was left out: it names no photo.",
        "t.csv, row 4 was left out: there is no photo p9.",
        "t.csv, row 5 was left out: another row is for p1.OD too.",
    ]
