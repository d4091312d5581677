#include "typed_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace worker {
namespace {

constexpr unsigned char untouched_mark = untouched_number & 0xFFU;
// In numbers.
constexpr int type_shift = 3;

MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent) {
  MPI_Datatype result = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(type, 0, extent, &result);
  MPI_Type_free(&type);
  return result;
}

MPI_Datatype derived_type(Typing typing, MPI_Datatype number, MPI_Aint width, int blocks,
                          int length) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (typing == Typing::wide || typing == Typing::gaps) {
    MPI_Type_contiguous(typing == Typing::wide ? length : 1, number, &type);
    return typing == Typing::wide ? type : resized(type, 2 * width);
  }
  if (typing == Typing::vector || typing == Typing::column) {
    MPI_Type_vector(length, 1, typing == Typing::vector ? 2 : blocks, number, &type);
    return resized(type, typing == Typing::vector ? 2 * width * length : width);
  }
  const int displacement = typing == Typing::shifted_up ? type_shift : -type_shift;
  MPI_Type_create_indexed_block(1, 1, &displacement, number, &type);
  return type;
}

// A copy of fixed length is one instruction, and any other is a call for each number.
std::uint32_t exchange_number(unsigned char* place, std::uint32_t number, int width) {
  if (width == 1) return std::exchange(*place, static_cast<unsigned char>(number));
  std::uint32_t earlier = 0;
  std::memcpy(&earlier, place, sizeof earlier);
  std::memcpy(place, &number, sizeof number);
  return earlier;
}

}  // namespace

TypedBuffer::TypedBuffer(Typing typing, int blocks, int length, int width)
    : typing_(typing), blocks_(blocks), length_(length), width_(width), count_(length) {
  const bool has_gaps = typing == Typing::gaps || typing == Typing::vector;
  memory_.assign(2 * margin + size_t{has_gaps ? 2U : 1U} * blocks * length * width, untouched_mark);
  type_ = width == 1 ? MPI_UINT8_T : MPI_UINT32_T;
  if (typing == Typing::plain) return;
  if (typing == Typing::wide || typing == Typing::vector || typing == Typing::column)
    count_ = std::min(length, 1);
  type_ = derived_type(typing, type_, width, blocks, length);
  MPI_Type_commit(&type_);
}

TypedBuffer::~TypedBuffer() {
  if (typing_ != Typing::plain) MPI_Type_free(&type_);
}

std::ptrdiff_t TypedBuffer::offset_of(int block, int index) const {
  const std::ptrdiff_t packed = std::ptrdiff_t{block} * length_ + index;
  switch (typing_) {
    case Typing::gaps:
    case Typing::vector:
      return 2 * packed * width_;
    case Typing::shifted_up:
      return (packed + type_shift) * width_;
    case Typing::shifted_down:
      return (packed - type_shift) * width_;
    case Typing::column:
      return (std::ptrdiff_t{index} * blocks_ + block) * width_;
    case Typing::plain:
    case Typing::wide:
      break;
  }
  return packed * width_;
}

void TypedBuffer::fill_block(int block, const Contents& contents) {
  unsigned char* first = &memory_[margin + offset_of(block, 0)];
  const std::ptrdiff_t step = offset_of(block, 1) - offset_of(block, 0);
  for (int index = 0; index < length_; ++index)
    exchange_number(first + index * step, contents(block, index), width_);
}

void TypedBuffer::fill(const Contents& contents) {
  for (int block = 0; block < blocks_; ++block) fill_block(block, contents);
}

bool TypedBuffer::holds(const Contents& contents, int length) {
  const std::uint32_t mask = width_ == 1 ? 0xFFU : ~0U;
  for (int block = 0; block < blocks_; ++block) {
    unsigned char* first = &memory_[margin + offset_of(block, 0)];
    const std::ptrdiff_t step = offset_of(block, 1) - offset_of(block, 0);
    for (int index = 0; index < length_; ++index) {
      const std::uint32_t found = exchange_number(first + index * step, untouched_number, width_);
      if (index < length && found != (contents(block, index) & mask)) return false;
    }
  }
  // Every byte equals the one before it.
  return memory_[0] == untouched_mark &&
         std::equal(memory_.begin() + 1, memory_.end(), memory_.begin());
}

}  // namespace worker
