"""Shows that the check finds rings, and only rings."""

import tempfile
import unittest
from pathlib import Path

from check_rings import rings


def rings_in(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        for name, text in files.items():
            file = Path(directory, name)
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
        return [ring.splitlines()[0] for ring in rings(Path(directory))]


class Rings(unittest.TestCase):
    def test_a_ring_is_found_through_groups_and_re_exports(self) -> None:
        files = {
            "lib.rs": "mod a; mod b; mod c; pub use a::A; pub use c::*;",
            "a.rs": "use crate::{b::{self, B as Other}}; pub struct A;",
            "b.rs": "pub struct B(super::C);",
            "c.rs": "use crate::A; pub struct C;",
        }
        self.assertEqual(rings_in(files), ["a -> b -> c -> a"])

    def test_a_parent_and_its_child_can_form_a_ring(self) -> None:
        files = {
            "lib.rs": "mod a;",
            "a/mod.rs": "mod b; pub use b::B; pub struct A(B);",
            "a/b.rs": "use super::A; pub struct B;",
        }
        self.assertEqual(rings_in(files), ["a -> a::b -> a"])

    def test_re_exports_comments_strings_and_tests_are_not_imports(self) -> None:
        files = {
            "lib.rs": "mod a; mod b; pub use a::A; pub struct Root;",
            "a.rs": "use crate::{Root, b::B}; pub struct A;",
            "b.rs": """
                /// See [`crate::A`].
                pub const B: (char, &str) = ('"', "crate::A");
                #[cfg(test)]
                mod tests { use crate::A; }
            """,
        }
        self.assertEqual(rings_in(files), [])


if __name__ == "__main__":
    unittest.main()
