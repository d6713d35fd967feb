//! Admission by key, and encryption.
