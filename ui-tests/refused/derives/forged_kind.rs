// A hand-written kind could put a type that is not `Send` on an entity.
struct Forged(std::rc::Rc<()>);

impl mass::__private::kind::Admits<Forged> for mass::__private::kind::Shared {} // error

fn main() {}
