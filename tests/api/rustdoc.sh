#!/bin/sh
# rustdoc's JSON is unstable. Given to cargo itself, this variable would rebuild the dependencies.
case " $* " in
*" --crate-name aztoken "* | *" --crate-name aztoken_core "* | *" --crate-name aztoken_settings "* | \
*" --crate-name aztoken_engine "* | *" --crate-name aztoken_access "*) RUSTC_BOOTSTRAP=1 exec rustdoc "$@" ;;
*" --crate-name "*) ;; # The other crates have no Rust API.
*) exec rustdoc "$@" ;;
esac
