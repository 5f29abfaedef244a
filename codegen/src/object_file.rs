//! Relocatable ELF objects. The code needs no relocation and no run-time library.

use object::write::{Object, SectionId, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use crate::{Compiled, Entry, Error};

/// An ELF object under construction, with one global function for each [`Compiled`] added.
pub struct ObjectFile {
    object: Object<'static>,
    text: SectionId,
}

impl Default for ObjectFile {
    fn default() -> Self {
        Self::new()
    }
}

impl ObjectFile {
    /// An object with no functions.
    pub fn new() -> Self {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        let text = object.section_id(StandardSection::Text);
        // Without this note, linkers make the whole program's stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        ObjectFile { object, text }
    }

    /// Adds `function`, compiled with [`Entry::SystemV`], under its name.
    pub fn add(&mut self, function: &Compiled) -> Result<(), Error> {
        let name = &function.name;
        if function.entry != Entry::SystemV {
            return Err(Error::WrongEntry { function: name.clone(), needed: Entry::SystemV });
        }
        if name.is_empty() || name.contains('\0') {
            return Err(Error::InvalidSymbol(name.clone()));
        }
        if self.object.symbol_id(name.as_bytes()).is_some() {
            return Err(Error::DuplicateSymbol(name.clone()));
        }
        let value = self.object.append_section_data(self.text, function.bytes(), Compiled::ALIGNMENT as u64);
        self.object.add_symbol(Symbol {
            name: name.as_bytes().to_vec(),
            value,
            size: function.code_size as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(self.text),
            flags: SymbolFlags::None,
        });
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.object.write().map_err(|error| Error::Object(error.to_string()))
    }
}
