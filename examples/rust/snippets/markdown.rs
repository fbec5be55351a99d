//! Finds the fenced blocks of a page.

#[derive(Debug, PartialEq)]
pub(crate) struct Block<'a> {
    pub(crate) line: usize,
    pub(crate) language: &'a str,
    /// What follows the language on the fence, such as `no_run`.
    pub(crate) marks: Vec<&'a str>,
    pub(crate) code: String,
}

pub(crate) fn blocks(page: &str) -> Vec<Block<'_>> {
    fn fence(line: &str) -> Option<&str> {
        line.trim_start().strip_prefix("```")
    }
    let mut blocks = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((info, line)) = lines.find_map(|(text, line)| Some((fence(text)?, line))) {
        let mut words = info.split([' ', ',']);
        let language = words.next().unwrap_or_default();
        let body = lines.by_ref().take_while(|(text, _)| fence(text).is_none());
        let code = body.flat_map(|(text, _)| [text, "\n"]).collect();
        blocks.push(Block { line, language, marks: words.collect(), code });
    }
    blocks
}

#[test]
fn finds_each_block_with_its_line_language_and_marks() {
    let page = "text\n```sh\na\nb\n```\ntext\n  ```rust no_run\nc\n  ```\n";
    let expected = [
        Block { line: 2, language: "sh", marks: vec![], code: "a\nb\n".into() },
        Block { line: 7, language: "rust", marks: vec!["no_run"], code: "c\n".into() },
    ];
    assert_eq!(blocks(page), expected);
}
