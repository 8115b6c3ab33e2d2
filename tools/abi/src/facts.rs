//! Boils a header down to what a program can observe of each name in it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BareFnArg, Expr, Field, FnArg, ForeignItem, Ident, Item, Lit, Stmt, parse_quote};

/// What is known of each function, type, constant and field. A field is named `struct.field`.
pub type Facts = BTreeMap<String, Vec<String>>;

/// Turns the macros that bindgen cannot evaluate into constants that it can.
const PROBES: &str = r#"
#define ROW(a, b) #a "=" #b " "
#define TEXT(x) #x
#define EXPANDED(x) TEXT(x)
static const char* const UV_ERRNO_MAP_ROWS = UV_ERRNO_MAP(ROW);
static const char* const UV_HANDLE_TYPE_MAP_ROWS = UV_HANDLE_TYPE_MAP(ROW);
static const char* const UV_REQ_TYPE_MAP_ROWS = UV_REQ_TYPE_MAP(ROW);
static const char* const UV_FS_UTIME_NOW_TEXT = EXPANDED(UV_FS_UTIME_NOW);
static const char* const UV_FS_UTIME_OMIT_TEXT = EXPANDED(UV_FS_UTIME_OMIT);
"#;

pub fn read(header: &str, include_folder: &str, target: &str) -> Result<Facts> {
    let bindings = bindgen::builder()
        .header_contents("probe.h", &format!("{header}{PROBES}"))
        .clang_args(["-D_GNU_SOURCE", "-I", include_folder, &format!("--target={target}")])
        .allowlist_item("(uv|UV)_.*")
        .prepend_enum_name(false)
        .generate_comments(false)
        .generate_cstr(true)
        .formatter(bindgen::Formatter::None)
        .generate()?;
    let mut file = syn::parse_file(&bindings.to_string())?;
    Anonymise.visit_file_mut(&mut file);

    let mut reader = Reader::default();
    file.items.iter().for_each(|item| reader.item(item));
    Ok(reader.finish())
}

/// Removes what two equivalent headers may spell differently.
struct Anonymise;

impl VisitMut for Anonymise {
    fn visit_fn_arg_mut(&mut self, argument: &mut FnArg) {
        if let FnArg::Typed(it) = argument {
            *it.pat = parse_quote!(_);
        }
        visit_mut::visit_fn_arg_mut(self, argument);
    }

    fn visit_bare_fn_arg_mut(&mut self, argument: &mut BareFnArg) {
        argument.name = None;
        visit_mut::visit_bare_fn_arg_mut(self, argument);
    }

    /// bindgen numbers the nameless enums.
    fn visit_ident_mut(&mut self, name: &mut Ident) {
        if name.to_string().starts_with("_bindgen_ty_") {
            *name = parse_quote!(nameless_enum);
        }
    }
}

#[derive(Default)]
struct Reader {
    facts: Facts,
    /// The field that holds each nameless struct or union, by the name that bindgen made up.
    holders: HashMap<String, String>,
}

impl Reader {
    fn note(&mut self, name: impl ToString, fact: String) {
        self.facts.entry(name.to_string()).or_default().push(fact);
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Const(it) => match &*it.expr {
                Expr::Block(layout) => layout.block.stmts.iter().for_each(|it| self.layout(it)),
                value => self.note(&it.ident, format!("{} = {}", text(&it.ty), text(value))),
            },
            Item::ForeignMod(block) => {
                for item in &block.items {
                    match item {
                        ForeignItem::Fn(it) => self.note(&it.sig.ident, text(&it.sig)),
                        ForeignItem::Static(it) => self.note(&it.ident, text(&it.ty)),
                        _ => {}
                    }
                }
            }
            Item::Struct(it) => it.fields.iter().for_each(|field| self.field(&it.ident, field)),
            Item::Type(it) => self.note(&it.ident, text(&it.ty)),
            Item::Union(it) => {
                it.fields.named.iter().for_each(|field| self.field(&it.ident, field))
            }
            _ => {}
        }
    }

    fn field(&mut self, owner: &Ident, field: &Field) {
        let (name, ty) = (format!("{owner}.{}", text(&field.ident)), text(&field.ty));
        if ty.contains("__bindgen_ty_") {
            self.holders.insert(ty, name);
        } else {
            self.note(name, ty);
        }
    }

    /// Reads one of bindgen's assertions: `["Offset of field: a::b"][offset_of!(a, b) - 8usize];`.
    fn layout(&mut self, assertion: &Stmt) {
        if let Stmt::Expr(Expr::Index(it), _) = assertion
            && let (Expr::Array(label), Expr::Binary(difference)) = (&*it.expr, &*it.index)
            && let Expr::Lit(syn::ExprLit { lit: Lit::Str(label), .. }) = &label.elems[0]
            && let Some((measure, name)) = label.value().rsplit_once(' ')
        {
            let measure = measure.split(' ').next().unwrap_or(measure).to_lowercase();
            let bytes = text(&difference.right).replace("usize", "");
            self.note(name.replace("::", "."), format!("{measure} {bytes}"));
        }
    }

    /// Renames each nameless struct or union after the field that holds it.
    fn finish(self) -> Facts {
        let mut renamed = Facts::new();
        let is_libuvs = |name: &str| name.starts_with("uv_") || name.starts_with("UV_");
        for (name, mut facts) in self.facts.into_iter().filter(|(name, _)| is_libuvs(name)) {
            if self.holders.contains_key(&name) {
                // No program can name the type, so only the offset of its holder shows.
                facts.retain(|fact| !fact.starts_with("alignment"));
            }
            let owner = name.split('.').next().unwrap_or(&name);
            let holder = self.holders.get(owner).map_or(owner, String::as_str);
            renamed.entry(name.replacen(owner, holder, 1)).or_default().extend(facts);
        }
        renamed
    }
}

fn text(code: impl ToTokens) -> String {
    code.to_token_stream().to_string().replace(":: std :: os :: raw :: ", "")
}
