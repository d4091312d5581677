#pragma once

#include "model/model.hpp"
#include "support/document.hpp"
#include "support/files.hpp"

namespace hatmpi {

// A model is a folder: model.yaml, and the XGBoost files that it names by their content.
Model load_model(const fs::path& folder);
void save_model(const Model& model, const fs::path& folder);
Document training_document(const Model& model);

}  // namespace hatmpi
