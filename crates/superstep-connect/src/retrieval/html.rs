//! HTML as Markdown that says what a reader of the page sees.

use std::collections::BTreeSet;

use htmd::element_handler::{Element, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{NestingDepthLimit, Options};
use htmd::{HtmlToMarkdown, HtmlToMarkdownBuilder};
use superstep_core::Result;

use super::table::Tables;

/// The converter recurses, on a thread with a small stack.
const MAX_DEPTH: usize = 200;

pub(super) fn to_markdown(html: &str) -> Result<String> {
    let tree = HtmlToMarkdown::new().html_to_tree(html)?;
    let tables = Tables::default();
    let nesting_depth_limit = NestingDepthLimit::Error(MAX_DEPTH);
    let converter = HtmlToMarkdown::builder()
        .options(Options { nesting_depth_limit, ..Options::default() })
        .skip_tags(vec!["head", "script", "style", "template", "noscript", "svg", "img"])
        .add_handler(vec!["table"], tables.clone())
        .add_handler(vec!["sup"], marked("^(", ")"))
        .add_handler(vec!["sub"], marked("_(", ")"))
        .add_handler(vec!["del", "s", "strike"], marked("~~", "~~"));
    let markdown = skip_hidden(converter, &tree.root()).build().convert(&tree)?;
    tables.check_size()?;
    Ok(markdown)
}

/// Unmarked, the text would run into its neighbours: 19 and a raised 99 are not 1999.
fn marked(
    open: &'static str,
    close: &'static str,
) -> impl Fn(&dyn Handlers, &Element) -> Option<HandlerResult> {
    move |handlers, element| {
        let content = handlers.walk_children_content(element.node, element.context);
        let lines = content.split('\n').map(|line| match line.trim() {
            "" => line.to_owned(),
            text => line.replacen(text, &format!("{open}{text}{close}"), 1),
        });
        Some(Vec::from_iter(lines).join("\n").into())
    }
}

/// Handlers are chosen by tag, and any tag can be hidden, so this looks for those that are.
fn skip_hidden(converter: HtmlToMarkdownBuilder, root: &Node) -> HtmlToMarkdownBuilder {
    let mut tags = BTreeSet::new();
    root.find(|node| {
        tags.extend(node.tag_name().filter(|_| is_hidden(node)).map(str::to_owned));
        false
    });
    if tags.is_empty() {
        return converter;
    }
    let unless_hidden = |handlers: &dyn Handlers, element: &Element| {
        if is_hidden(element.node) { None } else { handlers.fallback(element) }
    };
    converter.add_handler(tags.iter().map(String::as_str).collect(), unless_hidden)
}

pub(super) fn is_hidden(node: &Node) -> bool {
    let hides = |rule: &str| {
        let rule = String::from_iter(rule.split_whitespace()).to_ascii_lowercase();
        rule.trim_end_matches("!important") == "display:none"
    };
    // `until-found` only folds a section away.
    node.attr("hidden").is_some_and(|it| !it.eq_ignore_ascii_case("until-found"))
        || node.attr("style").is_some_and(|style| style.split(';').any(hides))
}
