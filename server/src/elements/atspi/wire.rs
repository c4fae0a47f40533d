//! Turns the values that AT-SPI sends into the model's.
//!
//! The `atspi` crate's types reject a whole reply that has one role, state or interface newer than the crate, and
//! its object reference panics on an empty bus name. So these are decoded here, from plain numbers and strings.

use zbus::zvariant::OwnedObjectPath;

use crate::elements::model::{Feature, Object, State, StateSet};

pub const ROOT_PATH: &str = "/org/a11y/atspi/accessible/root";
const NULL_PATH: &str = "/org/a11y/atspi/null";

/// An app's bus name, and the path of one of its objects.
pub type Reference = (String, OwnedObjectPath);

/// Converts a reference to an object. Returns None for a null reference.
pub fn object((owner, path): Reference) -> Option<Object> {
    (!owner.is_empty() && path.as_str() != NULL_PATH)
        .then(|| Object { owner, path: path.as_str().to_owned() })
}

/// The object that stands for the whole app to which `object` belongs.
pub fn app_root(object: &Object) -> Object {
    Object::new(&object.owner, ROOT_PATH)
}

/// Leaves out the states that we do not know. None if the states say that the object no longer exists.
pub fn states(words: &[u32]) -> Option<StateSet> {
    let bits = words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    let states: StateSet =
        State::ALL.iter().copied().filter(|state| bits & (1 << *state as u32) != 0).collect();
    (!states.contains(State::Defunct)).then_some(states)
}

/// Leaves out the interfaces that we have no use for.
pub fn features(interfaces: &[String]) -> Vec<Feature> {
    let feature = |interface: &String| match interface.trim_start_matches("org.a11y.atspi.") {
        "Action" => Some(Feature::Actions),
        "Component" => Some(Feature::Extents),
        "EditableText" => Some(Feature::EditableText),
        "Selection" => Some(Feature::Selection),
        "Table" => Some(Feature::Table),
        "Text" => Some(Feature::Text),
        "Value" => Some(Feature::Value),
        _ => None,
    };
    interfaces.iter().filter_map(feature).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elements::model::Role;

    #[test]
    fn roles_have_the_numbers_and_names_of_at_spi() {
        for number in 0..130 {
            assert_eq!(Role::from(number).name(), atspi::Role::try_from(number).unwrap().name());
        }
        assert_eq!([Role::from(130), Role::from(9_999)], [Role::Switch, Role::Unknown]);
        assert_eq!(serde_json::to_string(&Role::Button).unwrap(), "43");
    }

    #[test]
    fn states_have_the_numbers_and_names_of_at_spi() {
        for state in State::ALL {
            let theirs = atspi::StateSet::from_bits(1 << *state as u32).unwrap().iter().next().unwrap();
            assert_eq!(state.name(), theirs.to_static_str());
        }
    }

    #[test]
    fn a_newer_state_is_left_out_and_a_defunct_object_has_none() {
        let known = states(&[1 << 25, 1 << 11 | 1 << 30]).unwrap();
        assert_eq!(known.iter().collect::<Vec<_>>(), [State::Showing, State::ReadOnly]);
        assert_eq!(states(&[1 << 6, 0]), None);
    }

    #[test]
    fn a_null_or_nameless_reference_is_no_object() {
        let of = |owner: &str, path: &str| object((owner.to_owned(), path.try_into().unwrap()));
        assert_eq!(of(":1.1", "/a"), Some(Object::new(":1.1", "/a")));
        assert_eq!([of(":1.1", NULL_PATH), of("", "/a")], [None, None]);
    }
}
