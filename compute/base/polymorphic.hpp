#pragma once

namespace orrery {

/// The base of an interface. Its objects are destroyed through a base pointer, and never copied, which would slice
/// them.
class Polymorphic {
public:
    Polymorphic() = default;
    virtual ~Polymorphic() = default;
    Polymorphic(const Polymorphic&) = delete;
    Polymorphic& operator=(const Polymorphic&) = delete;
};

}  // namespace orrery
