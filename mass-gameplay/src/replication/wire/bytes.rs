//! Numbers of varying length, and a reader that cannot run past its bytes.

use mass::Entity;

use crate::replication::stats::Dropped::{self, Malformed};

pub(crate) trait Writer {
    /// Writes a varint: seven bits a byte, the lowest first.
    fn put_varint(&mut self, number: u64);
    /// Writes a zigzag varint, which is short on either side of zero.
    fn put_zigzag(&mut self, number: i32);
    /// Writes the bytes with their length in front.
    fn put_bytes(&mut self, bytes: &[u8]);
    /// Writes the high and the low half of a handle.
    fn put_entity(&mut self, entity: Entity) {
        self.put_varint(entity.index().into());
        self.put_varint(u64::from(entity.to_bits() as u32));
    }
}

impl Writer for Vec<u8> {
    #[inline]
    fn put_varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn put_zigzag(&mut self, number: i32) {
        self.put_varint(u64::from(((number << 1) ^ (number >> 31)) as u32));
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// The bytes that are left.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Dropped> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*taken)
    }

    pub fn number(&mut self) -> Result<u64, Dropped> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            if shift == 63 && byte > 1 {
                break;
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Malformed)
    }

    pub fn below(&mut self, bound: usize) -> Result<usize, Dropped> {
        usize::try_from(self.number()?).ok().filter(|&it| it < bound).ok_or(Malformed)
    }

    pub fn word(&mut self) -> Result<u32, Dropped> {
        u32::try_from(self.number()?).map_err(|_| Malformed)
    }

    pub fn signed(&mut self) -> Result<i32, Dropped> {
        self.word().map(|it| (it >> 1) as i32 ^ -((it & 1) as i32))
    }

    pub fn entity(&mut self) -> Result<Entity, Dropped> {
        Entity::from_bits(u64::from(self.word()?) << 32 | u64::from(self.word()?)).ok_or(Malformed)
    }

    pub fn float(&mut self) -> Result<f32, Dropped> {
        Some(f32::from_le_bytes(self.array()?)).filter(|it| it.is_finite()).ok_or(Malformed)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Dropped> {
        let length = self.below(usize::MAX)?;
        self.take(length)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Dropped> {
        let (taken, rest) = self.0.split_at_checked(length).ok_or(Malformed)?;
        self.0 = rest;
        Ok(taken)
    }
}
