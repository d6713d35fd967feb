//! Writes the filters that fit a SOFA file. The built-in head is made with it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, sofa, out] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a SOFA file and an output".into());
    };
    Ok(std::fs::write(out, cuewire_assets::sofa::head(std::fs::read(sofa)?)?.to_bytes())?)
}
