//! The addresses that an interpreted function sees: its arrays in one block, and each `Data` far from all else.

use std::ops::Range;

use super::{Arg, InterpretError};
use crate::{Function, Op, Value};

const ARRAYS_START: i64 = 1 << 40;
const DATA_START: i64 = 1 << 60;
const LOG_DATA_SPACING: u32 = 32;

pub(super) struct AddressSpace<'a> {
    f: &'a Function,
    memory: &'a mut [u8],
    arrays: Vec<Range<usize>>,
}

impl<'a> AddressSpace<'a> {
    pub fn new(f: &'a Function, memory: &'a mut [u8], args: &[Arg]) -> Result<Self, InterpretError> {
        let params = &f.signature.params;
        if args.len() != params.len() {
            return Err(InterpretError::Argument(args.len().min(params.len())));
        }
        let mut arrays = Vec::with_capacity(args.len());
        for (index, (arg, param)) in args.iter().zip(params).enumerate() {
            match *arg {
                Arg::Scalar(_) if !param.is_array => {}
                Arg::Array { offset, length }
                    if param.is_array
                        && i32::try_from(length).is_ok()
                        && offset.saturating_add(length * param.prim.bytes()) <= memory.len() =>
                {
                    arrays.push(offset..offset + length * param.prim.bytes());
                }
                _ => return Err(InterpretError::Argument(index)),
            }
        }
        Ok(AddressSpace { f, memory, arrays })
    }

    pub fn array_address(offset: usize) -> i64 {
        ARRAYS_START + offset as i64
    }

    pub fn data_address(data: Value) -> i64 {
        DATA_START + ((data.index() as i64) << LOG_DATA_SPACING)
    }

    #[inline]
    pub fn read(&self, access: Value, address: i64, bytes: usize) -> Result<&[u8], InterpretError> {
        match self.within_array(access, address, bytes) {
            Ok(range) => Ok(&self.memory[range]),
            Err(error) => self.within_data(address, bytes).ok_or(error),
        }
    }

    #[inline]
    pub fn write(&mut self, access: Value, address: i64, bytes: &[u8]) -> Result<(), InterpretError> {
        let range = self.within_array(access, address, bytes.len())?;
        self.memory[range].copy_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn within_array(&self, access: Value, address: i64, bytes: usize) -> Result<Range<usize>, InterpretError> {
        let offset = address.wrapping_sub(ARRAYS_START);
        let range = offset as usize..(offset as usize).saturating_add(bytes);
        let is_inside = self.arrays.iter().any(|array| array.start <= range.start && range.end <= array.end);
        if is_inside { Ok(range) } else { Err(InterpretError::WildAccess { access, offset, bytes }) }
    }

    fn within_data(&self, address: i64, bytes: usize) -> Option<&[u8]> {
        let offset = usize::try_from(address.checked_sub(DATA_START)?).ok()?;
        let index = offset >> LOG_DATA_SPACING;
        let data =
            Some(Value::new(index)).filter(|&data| index < self.f.value_count() && self.f[data].op == Op::Data)?;
        self.f.bytes(data).get(offset % (1 << LOG_DATA_SPACING)..)?.get(..bytes)
    }
}
