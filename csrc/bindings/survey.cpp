// Finds the arrays in a fused call, and a key for all else that its trace could depend on.
//
// Every call pays for this, so the common types are taken apart here. What each stands for, and the
// rarer types, are left to the rules in _fuse/arguments.py.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "bindings/call.h"

namespace mk::bindings {
namespace {

struct SurveyRules {
  explicit SurveyRules(const py::object& rules)
      : our_ops(rules.attr("our_ops")),
        pure_packages(rules.attr("pure_packages")),
        plain_types(rules.attr("plain_types")),
        reads_of(rules.attr("reads_of")),
        followed(rules.attr("followed")),
        is_array(rules.attr("is_array")),
        has_own_members(rules.attr("has_own_members")),
        stand_in(rules.attr("stand_in")) {}

  py::tuple our_ops;
  py::object pure_packages, plain_types;
  py::object reads_of, followed, is_array, has_own_members, stand_in;
  py::str name{"__name__"}, array{"array"}, again{"again"};

  /// As `reads_of`, but by the code's address, since Python hashes all of its instructions.
  py::tuple known_reads_of(const py::object& code) {
    constexpr size_t kCodesKept = 4096;
    if (const auto found = known_.find(code.ptr()); found != known_.end())
      return found->second.reads;
    const py::tuple reads(call_back(reads_of, code));
    if (known_.size() >= kCodesKept) std::exchange(known_, {});
    known_.try_emplace(code.ptr(), Known{code, reads});
    return reads;
  }

 private:
  struct Known {
    py::object code;  ///< Keeps the address from being used again.
    py::tuple reads;
  };
  std::unordered_map<PyObject*, Known> known_;
};

/// Raises RecursionError where the stack would overflow, as for a list that holds itself.
class Descent {
 public:
  Descent() {
    if (Py_EnterRecursiveCall(" in the arguments of a fused function"))
      throw py::error_already_set();
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { Py_LeaveRecursiveCall(); }
};

py::object item_or_none(py::handle dict, py::handle name) {
  PyObject* const found = PyDict_GetItem(dict.ptr(), name.ptr());
  return py::reinterpret_borrow<py::object>(found ? found : Py_None);
}

bool holds(const py::object& set, py::handle item) {
  const int found = PySet_Contains(set.ptr(), item.ptr());
  if (found < 0) throw py::error_already_set();
  return found != 0;
}

/// The key is flat. Each value starts with its type or a word, which says how much follows.
class Survey {
 public:
  explicit Survey(SurveyRules& rules) : rules_(rules) {}

  void add(py::handle value) {
    if (storage_of(value)) return add_array(value);
    PyObject* const raw = value.ptr();
    const py::handle kind = py::type::handle_of(value);
    if (PyFloat_CheckExact(raw) && PyFloat_AS_DOUBLE(raw) == 0) {
      return push(kind, py::repr(value));  // Tells -0.0 from 0.0.
    }
    if (holds(rules_.plain_types, kind)) return push(kind, value);
    const Descent descent;
    if (PyFunction_Check(raw)) return add_function(value);
    if (PyDict_CheckExact(raw)) return add_dict(value);
    if (PyTuple_CheckExact(raw) || PyList_CheckExact(raw)) return add_items(value);
    add_rarer(value);
  }

  /// The key or None, the arrays, and how many of those are arguments.
  py::tuple finish() {
    const size_t given = arrays_.size();
    for (const py::handle array : reached_) arrays_.append(array);
    return py::make_tuple(is_complete_ ? py::object(py::tuple(key_)) : py::none(), arrays_, given);
  }

 private:
  template <typename... Parts>
  void push(const Parts&... parts) {
    (key_.append(parts), ...);
  }

  void add_array(py::handle array) {
    (open_.empty() ? arrays_ : reached_).append(array);
    push(rules_.array);
  }

  void add_items(py::handle sequence) {
    const py::tuple items(py::reinterpret_borrow<py::object>(sequence));
    push(py::type::handle_of(sequence), items.size());
    for (const py::handle item : items) add(item);
  }

  void add_dict(py::handle dict) {
    push(py::type::handle_of(dict), py::len(dict));
    if (py::len(dict) == 0) return;
    const auto copy = py::reinterpret_steal<py::dict>(PyDict_Copy(dict.ptr()));
    if (!copy) throw py::error_already_set();
    for (const auto [name, value] : copy) {
      add_within(name, name);
      add(value);
    }
  }

  void add_rarer(py::handle value) {
    const py::handle kind = py::type::handle_of(value);
    if (PyTuple_Check(value.ptr()) && py::hasattr(value, "_make")) {
      is_complete_ &= !call_back(rules_.has_own_members, kind).cast<bool>();
      return add_items(value);
    }
    if (open_.empty() && call_back(rules_.is_array, value).cast<bool>()) return add_array(value);
    const py::object stand_in = call_back(rules_.stand_in, value);
    is_complete_ &= !stand_in.is_none();
    if (stand_in.is_none()) return;
    const py::tuple parts(stand_in);
    push(kind, parts[0]);
    add_within(value, parts[1]);
  }

  /// Arrays found meanwhile are not arguments. The same owner again is a recursion.
  void add_within(py::handle owner, py::handle contents) {
    const auto outer = std::ranges::find(open_, owner.ptr());
    if (outer != open_.end()) return push(rules_.again, outer - open_.begin());
    open_.push_back(owner.ptr());
    add(contents);
    open_.pop_back();
  }

  bool is_our_op(py::handle globals) const {
    const py::object name = item_or_none(globals, rules_.name);
    return PyUnicode_Check(name.ptr()) &&
           std::ranges::any_of(rules_.our_ops, [&](py::handle start) {
             return PyUnicode_Tailmatch(name.ptr(), start.ptr(), 0, PY_SSIZE_T_MAX, -1) == 1;
           });
  }

  void add_function(py::handle function) {
    push(py::type::handle_of(function));
    if (is_our_op(PyFunction_GET_GLOBALS(function.ptr()))) return push(function);
    const auto seen =
        std::ranges::find(functions_, function.ptr(), [](const py::object& x) { return x.ptr(); });
    if (seen != functions_.end()) return push(seen - functions_.begin());
    functions_.push_back(py::reinterpret_borrow<py::object>(function));
    open_.push_back(function.ptr());
    const auto code = py::reinterpret_borrow<py::object>(PyFunction_GET_CODE(function.ptr()));
    const py::tuple reads = rules_.known_reads_of(code);
    push(reads[0]);
    for (const py::handle name : py::tuple(reads[1])) add_read(function, name);
    const auto* whole = reinterpret_cast<PyFunctionObject*>(function.ptr());
    for (PyObject* const* part :
         {&whole->func_defaults, &whole->func_kwdefaults, &whole->func_dict}) {
      const bool is_empty = !*part || PyObject_Not(*part) != 0;
      is_empty ? push(py::none()) : add(py::reinterpret_borrow<py::object>(*part));
    }
    open_.pop_back();
  }

  /// `name` is a Name of _fuse/bytecode.py.
  void add_read(py::handle function, py::handle name) {
    enum Field { kText, kCell, kPaths, kDraws, kReachesOut };
    const auto field = [&](Field which) { return py::handle(PyTuple_GET_ITEM(name.ptr(), which)); };
    is_complete_ &= field(kReachesOut).ptr() != Py_True;
    const py::object value =
        field(kCell).is_none() ? item_or_none(PyFunction_GET_GLOBALS(function.ptr()), field(kText))
                               : cell_contents(function, field(kCell).cast<Py_ssize_t>());
    if (!PyModule_CheckExact(value.ptr())) return add(value);
    const bool is_pure =
        holds(rules_.pure_packages, item_or_none(PyModule_GetDict(value.ptr()), rules_.name));
    if (is_pure && field(kDraws).ptr() != Py_True) return push(value);
    add(call_back(rules_.followed, value, field(kPaths)));
  }

  /// None if it has not been assigned yet.
  static py::object cell_contents(py::handle function, Py_ssize_t cell) {
    PyObject* const held =
        PyCell_GET(PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(function.ptr()), cell));
    return py::reinterpret_borrow<py::object>(held ? held : Py_None);
  }

  SurveyRules& rules_;
  py::list key_, arrays_;
  py::list reached_;  ///< The arrays that a function names.
  std::vector<PyObject*> open_;
  std::vector<py::object> functions_;  ///< Each is looked into once.
  bool is_complete_ = true;  ///< Nothing can change unseen, as an object's attributes can.
};

py::tuple survey(SurveyRules& rules, py::handle function, py::handle args, py::handle kwargs) {
  Survey found(rules);
  for (const py::handle part : {function, args, kwargs}) found.add(part);
  return found.finish();
}

}  // namespace

void bind_survey(py::module_& module) {
  py::class_<SurveyRules>(module, "Surveyor", py::module_local())
      .def(py::init<py::object>())
      .def("survey", survey);
}

}  // namespace mk::bindings
