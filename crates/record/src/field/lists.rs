//! Reads and writes arrays, and objects whose keys are data.

use weighbridge_json::{Result, Scanner};

use super::{Field, Named, ObjectWriter, read_into};
use crate::Plain;

/// A list starts with room for this many items, which few records exceed.
const USUAL_LENGTH: usize = 8;

impl<'a, T: Field<'a>> Field<'a> for Vec<T> {
    const EXPECTED: &'static str = "an array of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let mut items = Vec::new();
        let mut well_typed = scanner.peek()? == b'[';
        scanner.array(|scanner| {
            match T::read(scanner)? {
                Some(item) => items.push(item),
                None => well_typed = false,
            }
            Ok(())
        })?;
        Ok(well_typed.then_some(items))
    }

    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        let mut items = Vec::with_capacity(USUAL_LENGTH);
        plain.list(["[", "]"], |plain| T::read_plain(plain).map(|item| items.push(item)))?;
        Some(items)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (number, item) in self.iter().enumerate() {
            if number > 0 {
                out.push(b',');
            }
            item.write(out);
        }
        out.push(b']');
    }
}

impl<'a, T: Field<'a>> Field<'a> for Named<'a, T> {
    const EXPECTED: &'static str = "an object of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let mut items = Vec::new();
        let mut well_typed = scanner.peek()? == b'{';
        scanner.object(|scanner, key| {
            let mut item = None;
            well_typed &= read_into(scanner, &mut item)?;
            if let Some(item) = item {
                items.push((weighbridge_json::key_text(key), item));
            }
            Ok(())
        })?;
        Ok(well_typed.then_some(Named(items)))
    }

    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        let mut items = Vec::with_capacity(USUAL_LENGTH);
        plain.list(["{", "}"], |plain| {
            let name = plain.text()?;
            plain.expect(":")?;
            items.push((name.into(), T::read_plain(plain)?));
            Some(())
        })?;
        Some(Named(items))
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        for (name, item) in &self.0 {
            object.put(name, item);
        }
        object.close();
    }
}
