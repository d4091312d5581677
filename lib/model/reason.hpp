#pragma once

#include <array>

namespace hatmpi {

// Why a prediction is not to be relied on, or why a cell keeps its default.
enum class Reason {
  none,
  unfamiliar_fabric,
  unfamiliar_shape,
  unfamiliar_size,
  not_validated,
  unknown_default,
  gain_uncertain,
  not_measured,
  layouts_disagree,
  default_is_best,
  failed_verification,
  not_verified,
  no_safe_rule,
  sizes_disagree,
  only_in_fast,
  refuted,
};
constexpr auto spellings(Reason) {
  return std::array{"none",
                    "unfamiliar_fabric",
                    "unfamiliar_shape",
                    "unfamiliar_size",
                    "not_validated",
                    "unknown_default",
                    "gain_uncertain",
                    "not_measured",
                    "layouts_disagree",
                    "default_is_best",
                    "failed_verification",
                    "not_verified",
                    "no_safe_rule",
                    "sizes_disagree",
                    "only_in_fast",
                    "refuted"};
}

}  // namespace hatmpi
