//! The results of [`Access`](crate::access::Access) in JSON, for the operations and the command.

use super::json::{Buffer, Encode, Object};
use crate::access::{Change, FederatedCredential, Group, Identity, RoleAssignment};

/// Each field is a member of the same name, and a change puts its `outcome` before them.
macro_rules! encode_fields {
    ($kind:ty: $($field:ident),*) => {
        impl Fields for $kind {
            fn add_to(&self, object: Object) -> Object {
                object$(.with(stringify!($field), &self.$field))*
            }
        }

        impl Encode for $kind {
            fn encode(&self, out: &mut Buffer) {
                self.add_to(Object::new()).encode(out);
            }
        }
    };
}

/// What a [`Change`] can hold.
pub trait Fields {
    /// Adds a member for each field.
    fn add_to(&self, object: Object) -> Object;
}

encode_fields!(Group: id, name);
encode_fields!(Identity: id, location, client_id, principal_id, tenant_id);
encode_fields!(FederatedCredential: name, issuer, subject, audience);
encode_fields!(RoleAssignment:
    name, scope, role_id, role_name, principal_id, principal_type, condition, inherited);

pub(super) fn change(change: &Change<impl Fields>) -> Object {
    change.value.add_to(Object::new().with("outcome", change.outcome.name()))
}

impl<T: Fields> Encode for Change<T> {
    fn encode(&self, out: &mut Buffer) {
        change(self).encode(out);
    }
}
