// The kernel of scale.ll, in OpenCL C.
kernel void scale(global float *out, float factor) {
    uint id = __builtin_amdgcn_workitem_id_x();
    out[id] = id * factor;
}
