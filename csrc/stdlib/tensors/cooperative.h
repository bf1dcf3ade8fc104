// <metal_cooperative_tensor>: a tensor whose elements are spread over the threads of a scope.
#pragma once

#include "stdlib/tensors/factors.h"
#include "stdlib/tensors/tensor.h"

namespace mk_impl {

/// It remembers its layout and its place, from which `map_iterator` finds another tensor's element.
template <typename Element, typename Layout>
struct ElementIterator {
  Element* first;
  int index;

  Element& operator*() const { return first[index]; }
  Element& operator[](int offset) const { return first[index + offset]; }
  operator ElementIterator<const Element, Layout>() const { return {first, index}; }

  ElementIterator& operator+=(int offset) { return *this = *this + offset; }
  ElementIterator& operator-=(int offset) { return *this += -offset; }
  ElementIterator& operator++() { return *this += 1; }
  ElementIterator& operator--() { return *this -= 1; }
  ElementIterator operator++(int) { return ++*this - 1; }
  ElementIterator operator--(int) { return --*this + 1; }
  ElementIterator operator+(int offset) const { return {first, index + offset}; }
  ElementIterator operator-(int offset) const { return {first, index - offset}; }
  int operator-(ElementIterator other) const { return index - other.index; }
  bool operator==(const ElementIterator& other) const { return index == other.index; }
  bool operator!=(const ElementIterator& other) const { return index != other.index; }
  bool operator<(const ElementIterator& other) const { return index < other.index; }
};

template <typename From, typename To>
constexpr bool kMapsTo = kSame<From, To>;
template <typename Source, bool OfRows>
constexpr bool kMapsTo<Source, Lines<Source, OfRows>> = true;

/// Between half and bfloat, which convert only through float.
template <typename To, typename From>
To converted(From value) {
  return static_cast<To>(static_cast<Wide<From>>(value));
}

}  // namespace mk_impl

namespace metal {

template <typename Element, typename Extents, typename Layout>
struct cooperative_tensor {
  using element_type = Element;
  using value_type = Element;
  using extents_type = Extents;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = typename Extents::rank_type;
  using thread_index_type = ushort;
  using thread_size_type = ushort;
  using data_handle_type = Element*;
  using reference = Element&;
  using const_reference = const Element&;
  using iterator = mk_impl::ElementIterator<Element, Layout>;
  using const_iterator = mk_impl::ElementIterator<const Element, Layout>;
  using layout = Layout;

  static_assert(Layout::kCapacity < 65536,
                "a thread holds at most 65,535 elements of a cooperative tensor");

  static constexpr rank_type get_rank() { return Extents::rank(); }
  constexpr thread_size_type get_capacity() const { return Layout::kCapacity; }

  [[gnu::always_inline]] Element& operator[](int index) { return mk_elements[mk_checked(index)]; }
  [[gnu::always_inline]] const Element& operator[](int index) const {
    return mk_elements[mk_checked(index)];
  }

  // A place is an index, an iterator or a pointer.

  template <typename Place>
  [[gnu::always_inline]] Element get(Place place) const {
    return (*this)[mk_index(place)];
  }
  template <typename Place>
  [[gnu::always_inline]] void set(Place place, Element value) {
    (*this)[mk_index(place)] = value;
  }

  template <typename Place>
  bool is_valid_element(Place place) const {
    const int index = mk_index(place);
    return Layout::row(index) < Layout::kRows && Layout::column(index) < Layout::kColumns;
  }

  /// The column comes first.
  template <typename Place>
  array<index_type, Extents::rank()> get_multidimensional_index(Place place) const {
    array<index_type, Extents::rank()> index = {{index_type(Layout::column(mk_index(place)))}};
    if constexpr (get_rank() == 2) index[1] = index_type(Layout::row(mk_index(place)));
    return index;
  }

  template <typename Place>
  iterator get_iterator(Place place) {
    return {mk_elements, mk_index(place)};
  }
  template <typename Place>
  const_iterator get_iterator(Place place) const {
    return {mk_elements, mk_index(place)};
  }
  iterator begin() { return get_iterator(0); }
  const_iterator begin() const { return get_iterator(0); }
  iterator end() { return get_iterator(Layout::kCapacity); }
  const_iterator end() const { return get_iterator(Layout::kCapacity); }

  template <typename Other, typename Source>
  iterator map_iterator(const mk_impl::ElementIterator<Other, Source>& other) {
    return get_iterator(mk_mapped<Source>(other.index));
  }
  template <typename Other, typename Source>
  const_iterator map_iterator(const mk_impl::ElementIterator<Other, Source>& other) const {
    return get_iterator(mk_mapped<Source>(other.index));
  }

  /// A tensor of one axis is a row, which every row gets.
  template <typename T, typename Sizes, typename... Rest>
  [[gnu::always_inline]] void load(const tensor<T, Sizes, Rest...>& source) {
    static_assert(Sizes::rank() <= get_rank(), "the tensor has more axes than the cooperative one");
    MK_FOR_EACH_ELEMENT(i, Layout) {
      const bool wanted = is_valid_element(i);
      mk_elements[i] =
          wanted ? mk_impl::converted<Element>(source.get(mk_place<Sizes::rank()>(i))) : Element(0);
    }
  }

  template <typename T, typename Sizes, typename... Rest>
  [[gnu::always_inline]] void store(const tensor<T, Sizes, Rest...>& destination) const {
    static_assert(Sizes::rank() == get_rank(),
                  "the tensor has another rank than the cooperative one");
    if (!mk_impl::stores_its_copy(Layout())) return;
    using Value = mk_impl::Plain<T>;
    if constexpr (mk_impl::target::kStoresInBands<Layout>) {
      const mk_impl::Destination<Value> to = {
          (Value*)destination.mk_data, long(destination.get_stride(1)),
          mk_impl::at_most(destination.get_extent(1), Layout::kRows),
          mk_impl::at_most(destination.get_extent(0), Layout::kColumns)};
      mk_impl::target::store_in_bands<Layout>(
          [&](int i) { return mk_impl::converted<Value>(mk_elements[i]); }, to);
    } else {
      MK_FOR_EACH_ELEMENT(i, Layout) {
        if (!is_valid_element(i)) continue;
        destination.set(mk_impl::converted<Value>(mk_elements[i]), mk_place<Sizes::rank()>(i));
      }
    }
  }

  Element mk_elements[Layout::kCapacity];

 private:
  [[gnu::always_inline]] static int mk_checked(int index) {
    mk_impl::target::check_index(index, Layout::kCapacity, "cooperative_tensor");
    return index;
  }

  static int mk_index(int index) { return index; }
  static int mk_index(const_iterator place) { return place.index; }
  int mk_index(const Element* place) const { return int(place - mk_elements); }

  template <size_t Rank>
  static array<int, Rank> mk_place(int index) {
    array<int, Rank> place = {{Layout::column(index)}};
    if constexpr (Rank == 2) place[1] = Layout::row(index);
    return place;
  }

  template <typename Source>
  static int mk_mapped(int index) {
    static_assert(mk_impl::kMapsTo<Source, Layout>,
                  "map_iterator needs a tensor of the same layout, or the one that this reduces");
    if constexpr (mk_impl::kSame<Source, Layout>) return index;
    if constexpr (!mk_impl::kSame<Source, Layout>) return Layout::line_of(index);
  }
};

}  // namespace metal
