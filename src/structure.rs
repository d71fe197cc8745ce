//! Two rules of this crate that the compiler does not know.

use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, UseTree};

/// What one file exports and imports, apart from its tests.
#[derive(Default)]
struct Findings {
    /// A panic in one of these would end Pi, instead of becoming an error.
    uncaught_exports: Vec<String>,
    exports: usize,
    layers_used: Vec<String>,
}

fn arguments_of(attributes: &[Attribute], name: &str) -> Option<String> {
    let found =
        attributes.iter().find(|it| it.path().segments.last().is_some_and(|last| last.ident == name))?;
    Some(if let Meta::List(list) = &found.meta { list.tokens.to_string() } else { String::new() })
}

impl Findings {
    fn of(source: &str) -> Self {
        let mut findings = Self::default();
        findings.visit_file(&syn::parse_file(source).unwrap());
        findings
    }

    fn note_function(&mut self, attributes: &[Attribute], name: &syn::Ident) {
        let Some(arguments) = arguments_of(attributes, "napi") else { return };
        self.exports += 1;
        self.uncaught_exports.extend((!arguments.contains("catch_unwind")).then(|| name.to_string()));
    }

    fn note_use(&mut self, below_crate: &UseTree) {
        match below_crate {
            UseTree::Path(path) => self.layers_used.push(path.ident.to_string()),
            UseTree::Name(name) => self.layers_used.push(name.ident.to_string()),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.note_use(tree)),
            UseTree::Rename(_) | UseTree::Glob(_) => {}
        }
    }
}

impl Visit<'_> for Findings {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.note_function(&function.attrs, &function.sig.ident);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.note_function(&method.attrs, &method.sig.ident);
        visit::visit_impl_item_fn(self, method);
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        if path.ident == "crate" {
            self.note_use(&path.tree);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments[0].ident == "crate" {
            self.layers_used.extend(path.segments.get(1).map(|layer| layer.ident.to_string()));
        }
        visit::visit_path(self, path);
    }
}

/// The files of a module that a release is built from.
fn sources(module: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(module) else { return vec![module.with_extension("rs")] };
    let is_shipped = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy();
        !name.ends_with("tests") && name != "model"
    };
    entries.map(|entry| entry.unwrap().path()).filter(is_shipped).flat_map(|path| sources(&path)).collect()
}

#[test]
fn imports_run_one_way_and_every_export_catches_panics() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = syn::parse_file(&fs::read_to_string(root.join("lib.rs")).unwrap()).unwrap();
    let (mut layers, mut exports) = (Vec::new(), 0);
    for item in lib.items {
        let Item::Mod(module) = item else { continue };
        if arguments_of(&module.attrs, "cfg").is_some() {
            continue;
        }
        layers.push(module.ident.to_string());
        for file in sources(&root.join(module.ident.to_string())) {
            let findings = Findings::of(&fs::read_to_string(&file).unwrap());
            let later: Vec<_> = findings.layers_used.iter().filter(|used| !layers.contains(used)).collect();
            assert!(later.is_empty(), "{file:?} uses the later layers {later:?}");
            assert!(
                findings.uncaught_exports.is_empty(),
                "{:?} need catch_unwind",
                findings.uncaught_exports
            );
            exports += findings.exports;
        }
    }
    assert!(exports > 0, "no export was found");
}

#[test]
fn both_kinds_of_slip_are_found() {
    let findings = Findings::of(
        "use crate::{a::B, c};
         #[napi] fn bare() { crate::d::e() }
         #[napi] impl F { #[napi(getter)] fn method() {} #[napi(catch_unwind)] fn caught() {} }",
    );
    assert_eq!(findings.layers_used, ["a", "c", "d"]);
    assert_eq!(findings.uncaught_exports, ["bare", "method"]);
}
