//! The function attribute of the `tokay` crate, which documents it.

use proc_macro::{Delimiter, Group, Literal, Punct, Spacing, TokenStream, TokenTree};

fn code(text: &str) -> TokenStream {
    text.parse().expect("the macro's own code is valid")
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

/// The arguments of `label!`: those given, after the function's name unless they start with one.
fn label_arguments(function: &TokenTree, given: TokenStream) -> TokenStream {
    let first = given.clone().into_iter().next();
    if matches!(first, Some(TokenTree::Literal(_))) {
        return given;
    }
    let name = Literal::string(function.to_string().trim_start_matches("r#"));
    let mut arguments = TokenStream::from(TokenTree::from(name));
    arguments.extend([TokenTree::from(Punct::new(',', Spacing::Alone))]);
    arguments.extend(given);
    arguments
}

fn labelled_body(body: &Group, arguments: TokenStream) -> TokenTree {
    let tokens: Vec<_> = body.stream().into_iter().collect();
    // Inner attributes must stay first.
    let mut start = 0;
    while is_mark(tokens.get(start), '#') && is_mark(tokens.get(start + 1), '!') {
        start = tokens.len().min(start + 3);
    }
    let mut stream: TokenStream = tokens[..start].iter().cloned().collect();
    stream.extend(code("::tokay::label!"));
    stream.extend([TokenTree::from(Group::new(
        Delimiter::Parenthesis,
        arguments,
    ))]);
    stream.extend(code(";"));
    stream.extend(tokens[start..].iter().cloned());
    let mut group = Group::new(Delimiter::Brace, stream);
    group.set_span(body.span());
    group.into()
}

/// A body that a declarative macro has passed on comes wrapped in an invisible group.
fn as_body(token: Option<TokenTree>) -> Option<Group> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            as_body(group.stream().into_iter().next())
        }
        _ => None,
    }
}

fn expand(given: TokenStream, item: TokenStream) -> Result<TokenStream, &'static str> {
    const NOT_A_FUNCTION: &str = "#[tokay::labelled] goes on a function with a body";
    let mut tokens: Vec<_> = item.into_iter().collect();
    let body = as_body(tokens.pop()).ok_or(NOT_A_FUNCTION)?;
    let keyword = tokens.iter().position(|token| is_word(token, "fn"));
    let keyword = keyword.ok_or(NOT_A_FUNCTION)?;
    if tokens[..keyword]
        .iter()
        .any(|token| is_word(token, "async"))
    {
        return Err("a label cannot last across .await: use tokay::span! in an async function");
    }
    let name = tokens.get(keyword + 1).ok_or(NOT_A_FUNCTION)?;
    let arguments = label_arguments(name, given);
    tokens.push(labelled_body(&body, arguments));
    Ok(tokens.into_iter().collect())
}

#[proc_macro_attribute]
pub fn labelled(given: TokenStream, item: TokenStream) -> TokenStream {
    expand(given, item.clone()).unwrap_or_else(|reason| {
        let mut stream = code(&format!("::core::compile_error!({reason:?});"));
        stream.extend(item);
        stream
    })
}
