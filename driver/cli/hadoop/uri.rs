//! Paths on the cluster, as Hadoop reads them.

use std::path::Path;

const GLOB_CHARACTERS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// The text of `path`, if it starts with a scheme such as `hdfs://`.
pub fn as_uri(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| {
        let is_scheme = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        text.split_once("://")
            .is_some_and(|(scheme, _)| is_scheme(scheme))
    })
}

/// What follows the scheme and the host. One file can be named with a host or without.
pub fn path_of(uri: &str) -> &Path {
    let Some((_, rest)) = uri.split_once("://") else {
        return Path::new(uri);
    };
    Path::new(rest.find('/').map_or("/", |start| &rest[start..]))
}

/// The scheme and the host, unless the URI leaves the host to the default file system.
pub fn file_system_of(uri: &str) -> Option<&str> {
    let (_, rest) = uri.split_once("://")?;
    let host = rest.split('/').next().filter(|host| !host.is_empty())?;
    Some(&uri[..uri.len() - rest.len() + host.len()])
}

pub fn name_of(uri: &str) -> &str {
    uri.rsplit_once('/').map_or(uri, |(_, name)| name)
}

/// No job reads such a file.
pub fn is_hidden(uri: &str) -> bool {
    name_of(uri).starts_with(['_', '.'])
}

pub fn is_glob(uri: &str) -> bool {
    uri.contains(GLOB_CHARACTERS)
}

/// The glob that matches `uri` alone.
pub fn literal(uri: &str) -> String {
    let escape = |c| {
        GLOB_CHARACTERS
            .contains(&c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    uri.chars().flat_map(escape).collect()
}

/// `glob` as the value of `-input`, which is split at each comma outside braces.
pub fn as_job_input(glob: &str) -> String {
    let (mut input, mut depth) = (String::new(), 0);
    for c in glob.chars() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        if c == ',' && depth == 0 {
            input.push_str(r"{\,}")
        } else {
            input.push(c)
        }
    }
    input
}

#[test]
fn only_commas_outside_braces_are_protected() {
    assert_eq!(
        as_job_input("hdfs:///a,b/{x,y}.svm"),
        r"hdfs:///a{\,}b/{x,y}.svm"
    );
}

#[test]
fn a_uri_has_a_scheme() {
    for (text, is_uri) in [
        ("hdfs:///a", true),
        ("s3a://b/c", true),
        ("a.svm", false),
        ("./x://y", false),
    ] {
        assert_eq!(as_uri(Path::new(text)).is_some(), is_uri, "{text}");
    }
}
