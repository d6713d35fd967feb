//! The header is what the source says.

use crate::{committed_header, in_crate};

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file(in_crate("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(in_crate("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut header);
    // The result codes read better as CUEWIRE_OK than under their type's whole name.
    let header = String::from_utf8(header)
        .unwrap()
        .replace("CUEWIRE_RESULT_OK", "CUEWIRE_OK")
        .replace("CUEWIRE_RESULT_NOTHING", "CUEWIRE_NOTHING")
        .replace("CUEWIRE_RESULT_", "CUEWIRE_ERROR_")
        .replace("CUEWIRE_NOTICE_KIND_", "CUEWIRE_NOTICE_")
        .replace("const char* ", "const char *");
    if std::env::var_os("CUEWIRE_WRITE_HEADER").is_some() {
        std::fs::write(in_crate("include/cuewire.h"), &header).unwrap();
    }
    assert!(header == committed_header(), "run: CUEWIRE_WRITE_HEADER=1 cargo test -p cuewire-capi header");
}

#[test]
fn every_function_says_where_it_may_be_called() {
    let header = committed_header();
    let lines: Vec<&str> = header.lines().collect();
    let declarations =
        lines.windows(2).filter(|pair| !pair[1].starts_with(['/', ' ']) && pair[1].contains("cuewire_"));
    let notes: Vec<_> = declarations.map(|pair| (pair[0].ends_with("real-time safe."), pair[1])).collect();
    assert!(notes.len() > 100);
    assert_eq!(Vec::from_iter(notes.iter().filter(|note| !note.0)), [] as [&(bool, &str); 0]);
}

/// A field that a later release put in such padding could not be told from it by `struct_size`.
#[cfg(all(unix, target_pointer_width = "64"))]
#[test]
fn no_struct_that_may_grow_ends_in_padding() {
    let (header, mut program) =
        (committed_header(), String::from("#include <cuewire.h>\n#include <stddef.h>\n"));
    for definition in header.split("typedef struct ").skip(1) {
        let Some((name, rest)) = definition.split_once(" {\n").filter(|it| !it.0.contains(' ')) else {
            continue;
        };
        let fields = rest.split("\n}").next().unwrap();
        if fields.contains("struct_size;") {
            let last =
                fields.lines().rfind(|line| line.starts_with("    ") && !line[4..].starts_with(['/', ' ']));
            let declarator = last.unwrap().split([')', ';']).next().unwrap();
            let last = declarator.rsplit([' ', '*']).next().unwrap();
            let end = format!("offsetof({name}, {last}) + sizeof((({name} *)0)->{last})");
            program += &format!("_Static_assert({end} == sizeof({name}), \"{name}\");\n");
        }
    }
    assert!(program.lines().count() > 20);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ends.c"), program).unwrap();
    let mut cc = std::process::Command::new("cc");
    crate::toolchain::succeed(
        cc.args(["-fsyntax-only", "-I"]).arg(in_crate("include")).arg(folder.path().join("ends.c")),
    );
}

/// Never edit those files: what a release adds goes in a new one.
#[test]
fn every_declaration_of_every_release_still_stands() {
    let header = committed_header();
    let code = header.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words = Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ") + " ";
    // A struct that may grow is listed without its end.
    let promised = concat!(include_str!("version_1.txt"), include_str!("version_2.txt")).lines();
    let gone = promised.filter(|declaration| !words.contains(&format!(" {declaration} ")));
    assert_eq!(Vec::from_iter(gone), [""; 0]);
}
