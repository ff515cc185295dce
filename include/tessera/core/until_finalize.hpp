#pragma once

#include <Kokkos_Core.hpp>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "tessera/core/error.hpp"

namespace tessera::detail {

/// Empties the slots that it has handed out when Kokkos finalizes. Their owners never call back,
/// so they may be statics that end in any order.
class FinalizedSlots {
 public:
  using Slot = std::shared_ptr<void>;

  static std::shared_ptr<Slot> add(Slot contents) {
    const std::scoped_lock lock(mutex_);
    if (slots_.empty()) Kokkos::push_finalize_hook(empty_all);
    if (slots_.size() == slots_.capacity()) {
      std::erase_if(slots_, [](const auto& slot) { return slot.expired(); });
      slots_.reserve(2 * slots_.size());
    }
    auto slot = std::make_shared<Slot>(std::move(contents));
    slots_.push_back(slot);
    return slot;
  }

 private:
  static void empty_all() {
    for (const auto& handed_out : slots_) {
      if (const auto slot = handed_out.lock()) slot->reset();
    }
  }

  static inline std::mutex mutex_;
  static inline std::vector<std::weak_ptr<Slot>> slots_;
};

/// Owns a T until Kokkos finalizes, after which freeing a View or a vendor's handle would abort.
template <class T>
class UntilFinalize {
 public:
  UntilFinalize() = default;
  explicit UntilFinalize(std::shared_ptr<T> owned) : slot_(FinalizedSlots::add(std::move(owned))) {}
  UntilFinalize(UntilFinalize&&) noexcept = default;
  UntilFinalize& operator=(UntilFinalize&&) noexcept = default;

  /// Null if it is empty, moved from or finalized.
  T* get() const { return slot_ ? static_cast<T*>(slot_->get()) : nullptr; }

  T& or_fail(const char* routine) const {
    if (!get()) fail<std::logic_error>(routine, "the plan was moved from, or Kokkos is finalized");
    return *get();
  }

 private:
  std::shared_ptr<FinalizedSlots::Slot> slot_;
};

/// Lends out a library's Context, such as its handle: one for each device, made at its first use
/// and freed when Kokkos finalizes. A handle holds the stream, so the lock lasts until the work is
/// queued.
template <class Context>
class PerDevice {
 public:
  template <class Use>
  static void with(int device, const Use& use) {
    const std::scoped_lock lock(mutex_);
    auto& owner = contexts_[device];
    if (!owner.get()) owner = UntilFinalize(std::make_shared<Context>());
    use(*owner.get());
  }

 private:
  static inline std::mutex mutex_;
  static inline std::unordered_map<int, UntilFinalize<Context>> contexts_;
};

}  // namespace tessera::detail
