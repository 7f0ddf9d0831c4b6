use pdf_extract::{Object, Stream, dictionary};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_connect::{Files, Split};
use superstep_core::{Document, Loader, Result, Transformer};
use tempfile::TempDir;

use crate::assert_fails_with;

/// A workspace, in a folder that also holds what is outside it.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            let path = folder.0.path().join("workspace").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        folder
    }

    pub(crate) async fn load(&self, path: &str) -> Result<Vec<Document>> {
        Files::new(self.0.path().join("workspace")).load(path.into()).await
    }
}

/// Each page has these drawing commands, and can draw a form `/Loop` that draws itself.
/// The form `/Note` has its own font `/F`, in which `1` is the ligature ffi, `2` is fi and `3` is ².
pub(crate) fn pdf(pages: &[&str]) -> Vec<u8> {
    let mut pdf = pdf_extract::Document::with_version("1.5");
    let tree = pdf.new_object_id();
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let form = pdf.add_object(Stream::new(dictionary! { "Subtype" => "Form" }, "/Loop Do".into()));
    let glyphs = vec![49.into(), "ffi".into(), "fi".into(), Object::from("twosuperior")];
    let mut other = font.clone();
    other.set("Encoding", dictionary! { "Type" => "Encoding", "Differences" => glyphs });
    let fonts = dictionary! { "Font" => dictionary! { "F" => other } };
    let note = dictionary! { "Subtype" => "Form", "Resources" => fonts };
    let note = pdf.add_object(Stream::new(note, "BT /F 12 Tf (o1ce 2nal m3) Tj ET".into()));
    let kids = Vec::from_iter(pages.iter().map(|&commands| {
        let content = pdf.add_object(Stream::new(dictionary! {}, commands.into()));
        let page = dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => content };
        Object::from(pdf.add_object(page))
    }));
    let root = dictionary! {
        "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids,
        "MediaBox" => [0, 0, 595, 842].map(Object::from).to_vec(),
        "Resources" => dictionary! { "Font" => dictionary! { "F" => font }, "XObject" => dictionary! { "Loop" => form, "Note" => note } },
    };
    pdf.objects.insert(tree, root.into());
    let catalog = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    pdf.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes).unwrap();
    bytes
}

const TWO_LINES: &str =
    "BT /F 12 Tf 50 700 Td (Thirty) Tj 100 0 Td (days) Tj -100 -14 Td (only) Tj ET";

#[tokio::test]
async fn a_folder_gives_each_format_in_order() {
    let html =
        "<title>x</title><style>p{}</style><h1>Fees</h1><p>Caf&eacute; cake<script>go()</script>";
    let utf16 = Vec::from_iter("\u{feff}退款".encode_utf16().flat_map(u16::to_le_bytes));
    let folder = Folder::with(&[
        ("docs/a.MD", "\u{feff}# A\r\nText\r\n".as_bytes()),
        ("docs/b/page.html", html.as_bytes()),
        ("docs/c.pdf", &pdf(&["", TWO_LINES])),
        ("docs/d.txt", &utf16),
        ("docs/.draft.md", b"hidden"),
        ("docs/e.png", b"skipped"),
    ]);
    let documents = folder.load("./docs/").await.unwrap();
    assert_eq!(
        Vec::from_iter(documents.iter().map(|it| (&*it.id, &*it.content))),
        [
            ("docs/a.MD", "# A\nText\n"),
            ("docs/b/page.html", "# Fees\n\nCafé cake"),
            ("docs/c.pdf#page=1", ""),
            ("docs/c.pdf#page=2", "Thirty days\nonly"),
            ("docs/d.txt", "退款"),
        ]
    );
    let page = json!({ "source": "docs/c.pdf", "format": "pdf", "page": 2 });
    assert_eq!(json!(documents[3].metadata), page);
    assert_eq!(folder.load("docs/b/../d.txt").await.unwrap(), documents[4..]);
}

#[tokio::test]
async fn nothing_outside_or_hidden_is_read() {
    let folder = Folder::with(&[
        ("../outside.md", b"private"),
        ("docs/a.md", b"public"),
        (".private/notes.md", b"private"),
        ("superstep.json", b"{}"),
    ]);
    let outside = folder.0.path().join("outside.md");
    for path in ["../outside.md", "docs/../..", "../absent.md", outside.to_str().unwrap()] {
        assert_fails_with(folder.load(path).await, "no such file or folder inside the workspace");
    }
    assert_fails_with(folder.load(".private/notes.md").await, "hidden");
    assert_fails_with(folder.load("superstep.json").await, "there is no .txt");
    assert_fails_with(folder.load("").await, "the path is empty");
    #[cfg(unix)]
    for (link, target) in [("docs/file.md", &*outside), ("docs/up", folder.0.path())] {
        std::os::unix::fs::symlink(target, folder.0.path().join("workspace").join(link)).unwrap();
        assert_fails_with(folder.load(link).await, "inside the workspace");
    }
    assert_eq!(folder.load(".").await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_bad_file_is_an_error_that_names_it() {
    for (name, content, expected) in [
        ("latin.txt", b"caf\xe9".to_vec(), "it is not UTF-8"),
        (
            "word.htm",
            b"<meta charset=windows-1252>\x8050".to_vec(),
            "it is not UTF-8 text, and no other charset",
        ),
        (
            "spans.html",
            format!("<table><tr><td><td colspan=999>{}", "a".repeat(99_999)).into(),
            "its tables have more than 64 MiB",
        ),
        (
            "part.pdf",
            pdf(&["BT /F 9 Tf (a) Tj ] (b) Tj ET"]),
            "this PDF cannot be read: a page has a drawing command",
        ),
        ("huge.txt", vec![b' '; (32 << 20) + 1], "it is larger than 32 MiB"),
        ("text.pdf", b"not a PDF".to_vec(), "this PDF cannot be read"),
        ("cut.pdf", pdf(&[TWO_LINES])[..200].to_vec(), "this PDF cannot be read"),
        ("font.pdf", pdf(&["BT /Absent 9 Tf (a) Tj ET"]), "this PDF cannot be read"),
        ("loop.pdf", pdf(&["/Loop Do"]), "this PDF cannot be read: a drawing contains itself"),
        ("scan.pdf", pdf(&[""]), "this PDF has no text"),
    ] {
        let loaded = Folder::with(&[(name, &content)]).load(".").await;
        assert_fails_with(loaded, &format!("cannot load `{name}`: {expected}"));
    }
}

#[tokio::test]
async fn html_nested_too_deeply_is_an_error() {
    let load = async |depth| {
        let html = format!("{}deep", "<blockquote><b>".repeat(depth));
        Folder::with(&[("a.html", html.as_bytes())]).load("a.html").await
    };
    assert!(load(95).await.unwrap()[0].content.contains("deep"));
    assert_fails_with(load(1_000).await, "cannot load `a.html`");
}

#[tokio::test]
async fn passages_stay_in_their_section_and_name_it() {
    let text = "Intro.\n\n# Policy\n\n## *Returns*\n\nThirty days.\n\n```sh\n# no heading\n```\n\nFees\n----\nNone.";
    let passages = Split::new().transform(vec![Document::new("p.md", text)]).await.unwrap();
    assert_eq!(
        json!(passages),
        json!([
            { "id": "p.md#1", "content": "Intro.", "metadata": { "source": "p.md" } },
            { "id": "p.md#2", "content": "# Policy\n\n## *Returns*\n\nThirty days.\n\n```sh\n# no heading\n```",
              "metadata": { "source": "p.md", "heading": "Policy > Returns" } },
            { "id": "p.md#3", "content": "Fees\n----\nNone.",
              "metadata": { "source": "p.md", "heading": "Policy > Fees" } },
        ])
    );
}

#[tokio::test]
async fn overlap_repeats_words_and_must_be_less_than_the_size() {
    let document = Document::new("a", "one two six ten");
    let passages = Split::new().size(8).overlap(4).transform(vec![document]).await.unwrap();
    assert_eq!(
        Vec::from_iter(passages.iter().map(|it| &*it.content)),
        ["one two", "two six", "six ten"]
    );
    assert_eq!(Split::new().size(4).overlap(4).problems()[0].field, "overlap");
    assert_eq!(Split::new().size(0).problems()[0].field, "size");
}

#[tokio::test]
async fn a_long_text_is_cut_only_between_paragraphs() {
    let paragraphs = Vec::from_iter((0..2_000).map(|n| format!("Rule {n} says this. And more.")));
    let document = Document::new("a", paragraphs.join("\n\n"));
    let passages = Split::new().size(50).transform(vec![document]).await.unwrap();
    assert_eq!(Vec::from_iter(passages.into_iter().map(|it| it.content)), paragraphs);
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn splitting_keeps_all_text_within_the_size(
        text in "(# |## |> |- |```|---|\n|\n\n| |word|退款。|é|\\. ){0,200}",
        size in 1..20_usize,
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let split = Split::new().size(size);
        let passages = runtime.block_on(split.transform(vec![Document::new("a", &text)])).unwrap();
        prop_assert!(passages.iter().all(|it| it.content.chars().count() <= size));
        let joined: String = passages.iter().flat_map(|it| it.content.split_whitespace()).collect();
        prop_assert_eq!(joined, String::from_iter(text.split_whitespace()));
    }
}
