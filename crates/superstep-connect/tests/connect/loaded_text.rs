use crate::loading::{Folder, pdf};

async fn text(name: &str, content: &[u8]) -> String {
    Folder::with(&[(name, content)]).load(name).await.unwrap().remove(0).content
}

async fn drawn(commands: &str) -> String {
    text("a.pdf", &pdf(&[&format!("BT /F 12 Tf 14 TL 50 700 Td {commands}")])).await
}

async fn assert_converts(cases: &[(&str, &str)]) {
    for (html, markdown) in cases {
        assert_eq!(text("a.html", html.as_bytes()).await, *markdown, "{html}");
    }
}

#[tokio::test]
async fn every_pdf_operator_that_shows_text_is_read() {
    let commands = "(Paid,) Tj (except) ' 1 0 (gift cards) \" T* [(\\(all)-400(30\\))] TJ ET\0";
    assert_eq!(drawn(commands).await, "Paid,\nexcept\ngift cards\n(all 30)");
}

#[tokio::test]
async fn a_form_keeps_its_font_and_place_and_ligatures_become_letters() {
    assert_eq!(drawn("(123) Tj ET 1 0 0 1 50 686 cm /Note Do").await, "123\noffice final m²");
}

#[tokio::test]
async fn words_broken_at_a_line_end_are_joined_and_numbers_are_not() {
    let commands = "(A re-) Tj (fund in 10-) ' (20 days, third-) ' (party or Third-party) ' ET";
    assert_eq!(drawn(commands).await, "A refund in 10-\n20 days, third-party or Third-party");
}

#[tokio::test]
async fn table_cells_stay_under_their_columns() {
    assert_converts(&[
        (
            "<table><caption>Fees</caption><tr><th>Plan<th>Fee<tr><th scope=row>Gold<td>10<td>x",
            "Fees\n\n| Plan | Fee |  |\n| --- | --- | --- |\n| Gold | 10 | x |",
        ),
        (
            "<table><thead><tr><th rowspan=2>Area<th colspan=2>Fee<tr><th>Old<th>New\
             <tbody><tr><td rowspan=0>EU<td>1<td rowspan=9>2<tr><td>3<tfoot><tr><td>All<td>4<td>5",
            "| Area | Fee | Fee |\n| --- | --- | --- |\n| Area | Old | New |\n\
             | EU | 1 | 2 |\n| EU | 3 | 2 |\n| All | 4 | 5 |",
        ),
        (
            "<table><tr><td>a|b<td>1<br>2<tr hidden><td>old<tr><td hidden>old<td><td><p>3<p>4",
            "|  |  |\n| --- | --- |\n| a\\|b | 1<br>2 |\n|  | 3<br>4 |",
        ),
        (
            "<table><tr><td>Menu<td><h1>Fees</h1><table><tr><th>A<tr><td>1</table></table>",
            "Menu\n\n# Fees\n\n| A |\n| --- |\n| 1 |",
        ),
    ])
    .await;
}

#[tokio::test]
async fn raised_lowered_and_struck_digits_make_no_new_number() {
    assert_converts(&[
        ("$19<sup>99</sup> or 10<sub>2</sub>5", r"\$19^(99) or 10_(2)5"),
        ("<del>50</del><ins>20</ins>, <s>5 </s>2", "~~50~~20, ~~5~~ 2"),
        ("<del><p>Old<p>rule</p></del>New", "~~Old~~\n\n~~rule~~\n\nNew"),
    ])
    .await;
}

#[tokio::test]
async fn hidden_elements_are_left_out() {
    assert_converts(&[
        ("<div hidden><p>old</div><div>new</div><x-y hidden>old</x-y>", "new"),
        ("<span>1</span><span hidden>0</span><b style='top:0; DISPLAY: none'>0</b>", "1"),
        ("<ul><li hidden>old<li>new</ul><p hidden=until-found>folded", "*   new\n\nfolded"),
        ("<table hidden><tr><td>old<td>1</table>new", "new"),
    ])
    .await;
}
