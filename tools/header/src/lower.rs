//! Respells a declaration in the plain Rust that cbindgen understands, under its C names.

use anyhow::{Context, Result, bail};
use quote::{ToTokens, format_ident};
use syn::{Expr, Field, FieldsNamed, FnArg, GenericArgument, Ident, Item, ItemFn, Lit, Pat};
use syn::{PathArguments, ReturnType, Type, parse_quote};

use crate::source::{Declaration, Source, c_name, fields};

/// The system's structs that have no typedef.
const SYSTEM_TAGS: [&str; 5] =
    ["addrinfo", "sockaddr", "sockaddr_in", "sockaddr_in6", "sockaddr_storage"];

pub struct Lowering<'a> {
    source: &'a Source,
    /// The declarations that C must have seen before this one.
    pub needs: Vec<&'a Declaration>,
    /// The structs and unions without a C name that it holds, to be written in place.
    pub members: Vec<&'a Item>,
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, needs: Vec::new(), members: Vec::new() }
    }

    pub fn item(&mut self, item: &Item, name: Ident) -> Result<Item> {
        let mut lowered = item.clone();
        match &mut lowered {
            Item::Const(it) => it.vis = parse_quote!(pub),
            Item::Enum(it) => it.ident = name,
            Item::Fn(it) => self.function(it)?,
            Item::Struct(it) => (it.ident, it.fields) = (name, self.body(item)?.into()),
            Item::Type(it) => (it.ident, *it.ty) = (name, self.value(&it.ty)?),
            Item::Union(it) => (it.ident, it.fields) = (name, self.body(item)?),
            _ => bail!("C has no such kind of item"),
        }
        Ok(lowered)
    }

    fn function(&mut self, function: &mut ItemFn) -> Result<()> {
        let mut arrays = Vec::new();
        for input in &mut function.sig.inputs {
            let FnArg::Typed(input) = input else { bail!("an export takes no `self`") };
            let Pat::Ident(pattern) = &mut *input.pat else { bail!("a parameter has no name") };
            if let Some(name) = pattern.ident.to_string().strip_prefix('_') {
                pattern.ident = Ident::new_raw(name, pattern.ident.span());
            }
            if self.is_unchecked_object(&input.ty) {
                bail!(
                    "`{}` must be an `In` or an `Uninit`, or it escapes its check",
                    pattern.ident
                );
            }
            *input.ty = if pattern.ident == "variadic" {
                parse_quote!(VaList)
            } else {
                self.value(&input.ty)?
            };
            if let Type::Ptr(pointer) = &mut *input.ty
                && let Type::Array(array) = *pointer.elem.clone()
            {
                arrays.push(format!("[{};{}]", pattern.ident, array.len.to_token_stream()));
                pointer.elem = array.elem;
            }
        }
        if !arrays.is_empty() {
            let annotation = format!("cbindgen:ptrs-as-arrays=[{}]", arrays.join(","));
            function.attrs.push(parse_quote!(#[doc = #annotation]));
        }
        function.block.stmts.clear();
        self.output(&mut function.sig.output)
    }

    /// Whether `ty` is a plain `Ptr` to a loop, a handle or a request, all of which start with `data`.
    fn is_unchecked_object(&self, ty: &Type) -> bool {
        let Some((name, arguments)) = split(ty) else { return false };
        let [GenericArgument::Type(inner)] = arguments.as_slice() else { return false };
        let starts_with_data = |item| {
            let fields = splice(self.source, item);
            fields.first().and_then(|it| it.ident.as_ref()).is_some_and(|name| name == "data")
        };
        let target = split(inner).and_then(|(name, _)| self.source.definition(name));
        name == "Ptr" && target.is_some_and(starts_with_data) || self.is_unchecked_object(inner)
    }

    fn output(&mut self, output: &mut ReturnType) -> Result<()> {
        if let ReturnType::Type(_, ty) = output {
            **ty = self.value(ty)?;
        }
        Ok(())
    }

    /// A struct's fields, with each run of private words folded into one array.
    fn body(&mut self, item: &Item) -> Result<FieldsNamed> {
        let spliced = splice(self.source, item);
        let are_words =
            |a: &Field, b: &Field| [a, b].iter().all(|it| self.private_words(it).is_some());
        let runs: Vec<_> = spliced.chunk_by(are_words).collect();
        let mut lowered = Vec::<Field>::new();
        let mut private_names = (0..).map(|index: u32| format_ident!("private_{index}"));
        for run in runs {
            let ty = match run.iter().map(|field| self.private_words(field)).sum::<Option<usize>>()
            {
                Some(0) => continue,
                Some(words) => {
                    let words = syn::Index::from(words);
                    parse_quote!([*mut c_void; #words])
                }
                None => self.value(&run[0].ty)?,
            };
            lowered.push(if let ident @ Some(_) = c_name(&run[0]) {
                Field { ty, ident, ..run[0].clone() }
            } else {
                Field { ty, ident: private_names.next(), attrs: Vec::new(), ..run[0].clone() }
            });
        }
        Ok(parse_quote!({ #(#lowered),* }))
    }

    fn private_words(&self, field: &Field) -> Option<usize> {
        if c_name(field).is_some() { None } else { self.words(&field.ty) }
    }

    /// The size of a type that is made of whole, aligned words.
    fn words(&self, ty: &Type) -> Option<usize> {
        if let Type::Ptr(_) | Type::Reference(_) | Type::BareFn(_) = ty {
            return Some(1);
        }
        let (name, arguments) = split(ty)?;
        match (name.to_string().as_str(), arguments.as_slice()) {
            ("Private" | "Padding", [.., words]) => self.number(&parse_quote!(#words)),
            ("Link" | "List", _) => Some(2),
            ("Ptr" | "Str" | "LentStr" | "OwnedStr" | "u64" | "i64" | "usize" | "isize", _) => {
                Some(1)
            }
            ("Cell" | "Option", [GenericArgument::Type(inner)]) => self.words(inner),
            _ => match self.source.definition(name)? {
                Item::Type(alias) => self.words(&alias.ty),
                _ => None,
            },
        }
    }

    fn number(&self, expression: &Expr) -> Option<usize> {
        match expression {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
            Expr::Path(it) => {
                self.number(self.source.constants.get(&it.path.segments.last()?.ident)?)
            }
            _ => None,
        }
    }

    fn value(&mut self, ty: &Type) -> Result<Type> {
        let mut ty = ty.clone();
        match &mut ty {
            Type::Ptr(it) => return self.pointer(&it.elem, it.mutability.is_some()),
            Type::Reference(it) => return self.pointer(&it.elem, it.mutability.is_some()),
            Type::Array(it) => {
                let length =
                    syn::Index::from(self.number(&it.len).context("a length is no number")?);
                (*it.elem, it.len) = (self.value(&it.elem)?, parse_quote!(#length));
            }
            Type::BareFn(it) => {
                for input in &mut it.inputs {
                    input.ty = self.value(&input.ty)?;
                }
                self.output(&mut it.output)?;
            }
            _ => return self.named(&ty),
        }
        Ok(ty)
    }

    fn pointer(&mut self, target: &Type, is_mutable: bool) -> Result<Type> {
        // A struct that is declared ahead may be pointed to before it is defined.
        let declaration = split(target).and_then(|(name, _)| self.source.declaration(name));
        let target = match declaration.and_then(Declaration::typedef_and_tag) {
            Some((typedef, _)) => c_type(typedef),
            None => self.value(target)?,
        };
        Ok(if is_mutable { parse_quote!(*mut #target) } else { parse_quote!(*const #target) })
    }

    fn named(&mut self, ty: &Type) -> Result<Type> {
        let unknown = || format!("C has no type for `{}`", ty.to_token_stream());
        let (name, arguments) = split(ty).with_context(unknown)?;
        if let Some(declaration) = self.source.declaration(name) {
            self.needs.push(declaration);
            return Ok(c_type(&declaration.spellings[0]));
        }
        Ok(match (name.to_string().as_str(), arguments.as_slice()) {
            ("Ptr" | "In" | "Uninit" | "Out" | "NonNull", [.., GenericArgument::Type(target)]) => {
                self.pointer(target, true)?
            }
            (
                "Cell" | "UnsafeCell" | "MaybeUninit" | "Option" | "Unchecked",
                [GenericArgument::Type(inner)],
            ) => self.value(inner)?,
            ("Str" | "LentStr", _) => parse_quote!(*const c_char),
            (_, [_, ..]) => bail!(unknown()),
            ("AddressRef", _) => self.value(&parse_quote!(*const sockaddr))?,
            ("OwnedStr", _) => parse_quote!(*mut c_char),
            ("Fd" | "Result" | "AtomicI32", _) => c_type("c_int"),
            ("Flags" | "AtomicU32", _) => c_type("c_uint"),
            ("bool" | "AtomicBool" | "AtomicU8", _) => c_type("c_uchar"),
            ("isize", _) => c_type("ssize_t"),
            (tag, _) if SYSTEM_TAGS.contains(&tag) => c_type(&format!("struct {tag}")),
            (other, _) => {
                self.members.extend(self.source.unnamed.get(name));
                c_type(other)
            }
        })
    }
}

/// A struct's fields, with those of its `base` in that field's place, undocumented.
fn splice(source: &Source, item: &Item) -> Vec<Field> {
    let mut spliced = Vec::new();
    for field in fields(item) {
        match base(source, field) {
            Some(base) => {
                let inherited = splice(source, base).into_iter();
                spliced.extend(inherited.map(|field| Field { attrs: Vec::new(), ..field }));
            }
            None => spliced.push(field.clone()),
        }
    }
    spliced
}

/// The struct that `field` holds, if it is a `base`.
pub fn base<'a>(source: &'a Source, field: &Field) -> Option<&'a Item> {
    field.ident.as_ref().filter(|name| *name == "base")?;
    source.definition(split(&field.ty)?.0)
}

/// The last name in a type's path, and its generic arguments.
pub fn split(ty: &Type) -> Option<(&Ident, Vec<&GenericArgument>)> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last()?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) => Some((&last.ident, list.args.iter().collect())),
        _ => Some((&last.ident, Vec::new())),
    }
}

/// Stands for the space in `struct sockaddr` while that has to be a Rust name.
pub const SPACE: &str = "__space__";

fn c_type(spelling: &str) -> Type {
    let name = format_ident!("{}", spelling.replace(' ', SPACE));
    parse_quote!(#name)
}
