//! The builder method for each kind of setting.

/// Expands to one of the methods of [`setting_builders`](crate::setting_builders).
#[macro_export]
macro_rules! setting_builder {
    ($help:literal Source $name:ident $kind:ident) => {};
    ($help:literal $id:ident $name:ident Path) => {
        #[doc = $help]
        pub fn $name(self, path: impl AsRef<::std::path::Path>) -> Self {
            self.with($crate::Name::$id, $crate::Value::path($crate::Name::$id, path.as_ref()))
        }
    };
    ($help:literal $id:ident $name:ident Flag) => {
        #[doc = $help]
        pub fn $name(self, on: bool) -> Self {
            self.with($crate::Name::$id, Ok($crate::Value::Flag(on)))
        }
    };
    ($help:literal $id:ident $name:ident Seconds) => {
        #[doc = $help]
        pub fn $name(self, seconds: f64) -> Self {
            self.with($crate::Name::$id, Ok($crate::Value::seconds(seconds)))
        }
    };
    ($help:literal $id:ident $name:ident List) => {
        #[doc = $help]
        pub fn $name(self, items: impl IntoIterator<Item = impl Into<String>>) -> Self {
            let items = items.into_iter().map(Into::into).collect();
            self.with($crate::Name::$id, Ok($crate::Value::List(items)))
        }
    };
    ($help:literal $id:ident $name:ident $text_or_secret:ident) => {
        #[doc = $help]
        pub fn $name(self, text: impl Into<String>) -> Self {
            self.with($crate::Name::$id, Ok($crate::Value::Text(text.into().into())))
        }
    };
}
