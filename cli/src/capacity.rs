//! `--capacity`, for the commands that run an engine.

use cuewire::internal::CapacityChoices;

#[derive(clap::Args)]
pub struct CapacityArgs {
    /// Set one of the engine's capacities, such as streams=200; may be repeated
    #[arg(long, value_name = "NAME=N")]
    capacity: Vec<CapacityChoices>,
}

impl CapacityArgs {
    pub fn choices(&self) -> CapacityChoices {
        let mut all = CapacityChoices::default();
        self.capacity.iter().for_each(|choice| all.overlay(choice));
        all
    }
}
