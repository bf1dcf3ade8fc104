"""Finds the parts of a file that only Metal runs, so that the rest can do without them."""

from collections import defaultdict

from .attributes import read_attributes
from .declarations import Declaration, Form
from .parameters import BUILT_INS
from .scopes import Scopes, names_declared
from .source import Source
from .tokens import word_set

_FEATURES = {
    "a texture": """texture1d texture1d_array texture2d texture2d_array texture2d_ms texture3d
        texture2d_ms_array texturecube texturecube_array texture_buffer depth2d depth2d_array
        depth2d_ms depth2d_ms_array depthcube depthcube_array access sparse_color component
        gradient2d gradient3d gradientcube r8unorm r8snorm r16unorm r16snorm rg8unorm rg8snorm
        rg16unorm rg16snorm rgba8unorm rgba8snorm rgba16unorm rgba16snorm srgba8unorm rgb10a2
        rg11b10f rgb9e5""",
    "a sampler": "sampler",
    "ray tracing": """raytracing ray ray_data intersector intersection_query intersection_params
        acceleration_structure instance_acceleration_structure primitive_acceleration_structure
        intersection_function_table intersection_result intersection_type""",
    "a graphics feature": """dfdx dfdy fwidth discard_fragment get_num_samples get_sample_position
        interpolant patch_control_point imageblock threadgroup_imageblock mesh object_data
        mesh_grid_properties rasterization_rate_map_data rasterization_rate_map_decoder
        MTLQuadTessellationFactorsHalf MTLTriangleTessellationFactorsHalf""",
    "a function table": "visible_function_table",
    "an indirect command buffer": """command_buffer render_command compute_command
        render_pipeline_state compute_pipeline_state""",
    "a tensor": "tensor cooperative_tensor tensor_inline tensor_handle dextents extents mpp",
    "an instruction of Apple's GPUs": "__asm __asm__",
}
_FEATURE_OF = {name: feature for feature, names in _FEATURES.items() for name in word_set(names)}
# Shaders give these names to their own variables, so they count only before `<` or `::`.
_TEMPLATES_AND_SCOPES = word_set("access component mesh tensor extents intersection_type")
_STAGES = word_set("vertex fragment mesh object intersection")
_STAGE_INPUTS = word_set("stage_in grid_origin grid_size texture sampler imageblock_data")


class Unsupported:
    """The declarations to leave out. Each has a reason, which the kernels that use it inherit."""

    def __init__(self, source: Source, declarations: list[Declaration]) -> None:
        self._source, self._scopes = source, Scopes(source, declarations)
        self._members: dict[range, list[Declaration]] = defaultdict(list)
        self._named: dict[str, list[Declaration]] = defaultdict(list)
        self._causes: dict[range, str] = {}
        for declaration in declarations:
            if declaration.owner is not None:
                self._members[declaration.owner.span].append(declaration)
            else:
                for name in names_declared(source, declaration):
                    self._named[name].append(declaration)
        for declaration in declarations:
            if declaration.owner is None and (cause := self._own_cause(declaration)):
                self._causes[declaration.span] = cause
        self._spread()

    @property
    def spans(self) -> list[range]:
        return list(self._causes)

    def reason(self, declaration: Declaration) -> str | None:
        cause = self._causes.get(declaration.span)
        return cause and f"it uses {cause}, which only Metal has; run it on a Metal device"

    def _cause(self, feature: str, index: int) -> str:
        token = self._source.tokens[index]
        file = token.file.rpartition("/")[2]
        return f"{feature} ('{token.text}' at {file}:{token.line})"

    def _own_cause(self, declaration: Declaration) -> str | None:
        source = self._source
        attributes = read_attributes(source, declaration.specifiers)
        stages = [item.index for name, item in attributes.items() if name in _STAGES]
        if stage := stages or source.occurrences(("vertex", "fragment"), declaration.specifiers):
            return self._cause("a graphics stage", stage[0])
        if declaration.form is Form.OTHER:
            for name, attribute in read_attributes(source, declaration.span).items():
                if name in BUILT_INS:
                    return self._cause("a built-in variable at program scope", attribute.index)
        is_kernel = "kernel" in attributes or "kernel" in source.texts(declaration.specifiers)
        if is_kernel and declaration.parameters is not None:
            parameters = source.split(source.inside(declaration.parameters))
            return next(filter(None, map(self._parameter_cause, parameters)), None)
        return None

    def _parameter_cause(self, parameter: range) -> str | None:
        source = self._source
        for name, attribute in read_attributes(source, parameter).items():
            if name in _STAGE_INPUTS:
                feature = f"a {name}" if name in ("texture", "sampler") else "a stage input"
                return self._cause(feature, attribute.index)
        # The last word may be the parameter's name.
        marks = [index for index in source.walk(parameter) if source[index] in ("*", "&")]
        for index in range(parameter.start, max(marks, default=parameter.start)):
            if index in marks or self._holds_pointers(source[index], set()):
                return self._cause("an argument buffer", index)
        return None

    def _holds_pointers(self, name: str, seen: set[str]) -> bool:
        if name in seen:
            return False
        seen.add(name)
        classes = [item for item in self._named.get(name, []) if item.form is Form.CLASS]
        for member in (member for item in classes for member in self._members[item.span]):
            words = self._source.texts(member.specifiers)
            is_field = member.form is Form.OTHER and not {"static", "using", "typedef"} & {*words}
            is_pointer = self._source.find(member.specifiers, ("*", "&")) is not None
            if is_field and (is_pointer or any(self._holds_pointers(w, seen) for w in words)):
                return True
        return False

    def _spread(self) -> None:
        """A name is lost once everything of that name is, and so is whatever uses it."""
        features = _FEATURE_OF.keys() - self._named.keys()
        for user, use in self._scopes.users(self._scopes.uses(features)):
            is_plain = self._source[use + 1] not in ("<", "::")
            if not (is_plain and self._source[use] in _TEMPLATES_AND_SCOPES):
                self._drop(user, use, self._cause(_FEATURE_OF[self._source[use]], use))
        count = 0
        while count < len(self._causes):
            count = len(self._causes)
            names, methods = self._newly_lost(), self._lost_methods()
            calls = [i for i in self._source.occurrences(methods) if self._is_method_call(i)]
            for causes, uses in ((names, self._scopes.uses(names)), (methods, calls)):
                for user, use in self._scopes.users(uses):
                    self._drop(user, use, causes[self._source[use]])

    def _is_method_call(self, name: int) -> bool:
        source = self._source
        return source[name - 1] in (".", "->", "template") and source[name + 1] in ("(", "<")

    def _lost_methods(self) -> dict[str, str]:
        lost, kept = {}, set()
        for member in (member for members in self._members.values() for member in members):
            if member.form is Form.FUNCTION and member.name is not None:
                if member.span in self._causes:
                    lost[self._source[member.name]] = self._causes[member.span]
                else:
                    kept.add(self._source[member.name])
        return {name: cause for name, cause in lost.items() if name not in kept}

    def _newly_lost(self) -> dict[str, str]:
        lost = {}
        for name, declarations in list(self._named.items()):
            # An instantiation has its template's name, and is lost with it.
            own = [item.span for item in declarations if self._source[item.head] != "template"]
            if own and name != "operator" and all(span in self._causes for span in own):
                lost[name] = self._causes[own[0]]
                del self._named[name]
        return lost

    def _drop(self, user: Declaration, use: int, cause: str) -> None:
        """A class outlives a method."""
        methods = (item for item in self._members[user.span] if item.form is Form.FUNCTION)
        dropped = next((method for method in methods if use in method.span), user)
        self._causes.setdefault(dropped.span, cause)
