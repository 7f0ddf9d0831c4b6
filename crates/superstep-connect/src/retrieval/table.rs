//! HTML tables as Markdown tables, with every cell under its own column.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use htmd::element_handler::{Context, Element, ElementHandler, HandlerResult, Handlers};
use htmd::node::Node;
use superstep_core::Result;

use super::failure;
use super::html::is_hidden;

/// Spanning cells are repeated, so a small file can ask for a great deal of text.
const MAX_BYTES: usize = 64 << 20;
/// As in browsers.
const MAX_COLSPAN: usize = 1000;
const SEPARATOR: &str = " | ";

/// Writes the tables of one document, and counts their bytes.
#[derive(Clone, Default)]
pub(super) struct Tables(Arc<AtomicUsize>);

/// The last cell placed in a column, and the first row that it does not cover.
#[derive(Clone, Default)]
struct Column {
    text: Arc<str>,
    free_from: usize,
}

impl Tables {
    /// A handler cannot fail, so this tells afterwards whether a table was left out.
    pub(super) fn check_size(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) > MAX_BYTES {
            return Err(failure(format!("its tables have more than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    fn count(&self, bytes: usize) -> Option<()> {
        (self.0.fetch_add(bytes, Ordering::Relaxed) + bytes <= MAX_BYTES).then_some(())
    }

    /// The width and text of each row of a `thead`, `tbody` or `tfoot`, where spans end.
    fn lines(&self, handlers: &dyn Handlers, section: &Node) -> Option<Vec<(usize, String)>> {
        let (mut columns, mut lines) = (Vec::<Column>::new(), Vec::new());
        for (y, row) in shown(section, &["tr"]).enumerate() {
            let mut x = 0;
            for cell in shown(&row, &["th", "td"]) {
                x += columns[x..].iter().take_while(|it| it.free_from > y).count();
                let end = x + span(&cell, "colspan").clamp(1, MAX_COLSPAN);
                let free_from = match span(&cell, "rowspan") {
                    0 => usize::MAX,
                    rows => y.saturating_add(rows),
                };
                self.count(end - x)?;
                columns.resize(end.max(columns.len()), Column::default());
                columns[x..end].fill(Column { text: one_line(handlers, &cell).into(), free_from });
                x = end;
            }
            let texts = columns.iter().map(|it| if it.free_from > y { &*it.text } else { "" });
            self.count(texts.clone().map(|it| it.len() + SEPARATOR.len()).sum())?;
            if !columns.is_empty() {
                lines.push((columns.len(), Vec::from_iter(texts).join(SEPARATOR)));
            }
        }
        Some(lines)
    }
}

impl ElementHandler for Tables {
    fn handle(&self, handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
        let table = element.node;
        let sections = Vec::from_iter(shown(table, &["thead", "tbody", "tfoot"]));
        let rows = Vec::from_iter(sections.iter().flat_map(|it| shown(it, &["tr"])));
        let cells = Vec::from_iter(rows.iter().flat_map(|it| shown(it, &["th", "td"])));
        let block = |node: &Node| handlers.walk_children_content(node, Context::BLOCK);
        let mut blocks = Vec::from_iter(shown(table, &["caption"]).map(|it| block(&it)));
        if is_layout(&cells) {
            blocks.extend(cells.iter().map(block));
        } else {
            let lines = sections.iter().map(|it| self.lines(handlers, it));
            let lines = lines.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
            blocks.push(markdown(lines, rows.first().is_some_and(is_header)));
        }
        let blocks = Vec::from_iter(blocks.iter().map(|it| it.trim()).filter(|it| !it.is_empty()));
        Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
    }
}

/// Markdown has exactly one header row, and ignores cells to the right of it.
fn markdown(lines: Vec<(usize, String)>, has_header: bool) -> String {
    let width = lines.iter().map(|it| it.0).max().unwrap_or(1);
    let mut lines = lines.into_iter();
    let (filled, header) = has_header.then(|| lines.next()).flatten().unwrap_or((1, String::new()));
    let head = [header + &SEPARATOR.repeat(width - filled), vec!["---"; width].join(SEPARATOR)];
    head.into_iter().chain(lines.map(|it| it.1)).map(|line| format!("| {line} |\n")).collect()
}

/// A frame around a page's content, which would lose its headings and tables if put on one line.
fn is_layout(cells: &[Node]) -> bool {
    let holds_table = |cell: &Node| cell.find(|it| it.tag_name() == Some("table")).is_some();
    cells.len() <= 1 || (!cells.iter().any(is_heading) && cells.iter().any(holds_table))
}

fn is_header(row: &Node) -> bool {
    row.parent().is_some_and(|it| it.tag_name() == Some("thead"))
        || shown(row, &["th", "td"]).last().is_some_and(|it| is_heading(&it))
}

fn is_heading(cell: &Node) -> bool {
    cell.tag_name() == Some("th")
}

fn shown<'a>(parent: &Node<'a>, tags: &'static [&str]) -> impl Iterator<Item = Node<'a>> + use<'a> {
    std::iter::successors(parent.first_child(), Node::next_sibling)
        .filter(|it| it.tag_name().is_some_and(|tag| tags.contains(&tag)) && !is_hidden(it))
}

fn span(cell: &Node, name: &str) -> usize {
    cell.attr(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1)
}

fn one_line(handlers: &dyn Handlers, cell: &Node) -> String {
    let content = handlers.walk_children_content(cell, Context::BLOCK);
    let lines = content.lines().map(str::trim).filter(|it| !it.is_empty());
    Vec::from_iter(lines).join("<br>").replace('|', "\\|")
}
