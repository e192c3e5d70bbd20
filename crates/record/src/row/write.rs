//! Writes a row.

use super::{Row, RowBefore, RowOrigin, RowSums};
use crate::{Field, ObjectWriter};

/// A member of a row. One that is absent or false is left out.
trait Member {
    /// `key` is JSON, with its quotation marks and colon.
    fn put_as(&self, key: &str, object: &mut ObjectWriter);
}

impl Member for u64 {
    #[inline(always)]
    fn put_as(&self, key: &str, object: &mut ObjectWriter) {
        object.put_known(key, self);
    }
}

impl Member for bool {
    #[inline(always)]
    fn put_as(&self, key: &str, object: &mut ObjectWriter) {
        self.then_some(true).put_as(key, object);
    }
}

impl<'a, T: Field<'a>> Member for Option<T> {
    #[inline(always)]
    fn put_as(&self, key: &str, object: &mut ObjectWriter) {
        if let Some(value) = self {
            object.put_known(key, value);
        }
    }
}

/// Adds these fields of a struct to an object, in this order. Unless the list ends in `..`, to leave a field out
/// of it does not compile.
macro_rules! put_members {
    ($object:expr, $owner:expr, $type:ident { $($field:ident),* $(; $rest:tt)? }) => {{
        let $type { $($field),* $(, $rest)? } = $owner;
        $($field.put_as(concat!('"', stringify!($field), "\":"), $object);)*
    }};
}

impl Row<'_> {
    /// Appends it as one object.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        object.put("v", &self.v);
        object.put("by", &self.by);
        for (key, value) in &self.values.0 {
            object.put(key, value);
        }
        put_members!(&mut object, self, Row { other, of_requests; .. });
        self.sums.put_in(&mut object);
        put_members!(&mut object, self, Row { tokens_estimate; .. });
        if let Some(before) = &self.before {
            before.put_in(&mut object);
        }
        self.origin.put_in(&mut object);
        put_members!(&mut object, self, Row { savings, sweep, parts, worlds, last_seen, marks; .. });
        object.close();
    }
}

impl RowSums<'_> {
    /// Adds its members to `object`.
    pub fn put_in(&self, object: &mut ObjectWriter) {
        put_members!(
            object,
            self,
            RowSums {
                calls,
                chars,
                result_chars,
                lines,
                images,
                tokens,
                result_tokens,
                measured_tokens,
                estimated_tokens,
                billed_tokens,
                blocked_calls,
                unlogged_tokens,
                side_tokens,
                calls_without_usage,
                other_agent_calls,
                server_overhead_records,
                usd,
                result_usd,
                unpriced,
                missing_usd,
                missing_by_cause,
                agent_priced,
                requests,
                miss_usd,
                limit_hit
            }
        );
    }
}

impl RowBefore {
    /// Adds its members to `object`.
    pub fn put_in(&self, object: &mut ObjectWriter) {
        put_members!(
            object,
            self,
            RowBefore { usd_before, usd_change, calls_before, chars_before, billed_tokens_before }
        );
    }
}

impl RowOrigin<'_> {
    /// Adds its members to `object`.
    pub fn put_in(&self, object: &mut ObjectWriter) {
        put_members!(
            object,
            self,
            RowOrigin {
                label,
                first_day,
                last_day,
                first_billed_day,
                last_billed_day,
                partial,
                demo,
                undated
            }
        );
    }
}
