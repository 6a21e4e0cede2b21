// Motes_Sprites(Take, System): flat marks that face the camera or a normal, much as motes draws them.
// With a camera of your own, declare Motes_Eye as its location.
// Of more particles than Motes_Most_Sprites, that many are drawn, and stand for the rest.

#include "motes.inc"

#ifndef (Motes_Sprites_Included)
#declare Motes_Sprites_Included = true;

// Sprites lie in deep stacks. This is about as deep as POV-Ray goes without crashing.
global_settings { max_trace_level 120 adc_bailout 0.01 }

#ifndef (Motes_Most_Sprites) #declare Motes_Most_Sprites = 12000; #end

#declare Motes_Layer = 0;
#declare Motes_Bend = 1;
#declare Motes_Ray = function(Along, Aside) {
  pow(max(1 - abs(Aside) / (0.04 + 0.2 * pow(1 - abs(Along), 2)), 0), 2) * (1 - abs(Along))
}
#declare Motes_Soft = pigment { function { pow(max(1 - x * x - y * y, 0), 3) } }
#declare Motes_Disc = pigment { function { 1 } }
#declare Motes_Square = pigment { function { max(abs(x), abs(y)) < 1 } }
#declare Motes_Ring = pigment { function { x * x + y * y > 0.64 } }
#declare Motes_Star = pigment {
  function { min(Motes_Ray(x, y) + Motes_Ray(y, x) + 0.45 * pow(max(1 - 5 * (x * x + y * y), 0), 3), 1) }
}

// Marks with the pattern of a pigment, as large as the open system's particles times Zoom.
#macro Motes_Marks(Pattern, Reach, Zoom, Adds)
  #ifdef (Motes_Eye)
    #local Eye = Motes_Eye;
    #local Far = false;
  #else
    #local Eye = Motes_Camera_Location;
    #local Far = !Motes_Camera_Perspective;
  #end
  #local Pixel = Motes_Camera_Height / image_height;
  // A mark that only adds light is nearly clear, and brighter to make up for that.
  #local Boost = (Adds ? 500 : 1);
  #local Shine = finish { ambient 0 diffuse 0 emission Boost * Motes_Gain }
  #local Share = min(Motes_Most_Sprites / max(Motes_Count, 1), 1);
  union {
    #for (Index, 1, Motes_Count)
      Motes_Next()
      #if (Motes_Random >= Share & !Motes_Flat) #break #end // In 3D, rows rise by Random.
      #if (Motes_Random < Share & Motes_Size * Motes_Opacity > 0)
        #local Sight = (Far ? Motes_Camera_Look_At : Motes_Position) - Eye;
        #local N = vnormalize(Sight + 1e-9 * z);
        #local Sky = Motes_Camera_Sky + 1e-6;
        #if (vlength(Motes_Normal) > 0)
          #local N = Motes_Normal * (vdot(Motes_Normal, Sight) < 0 ? -1 : 1);
          #local Sky = (abs(N.y) > 0.9999 ? z : y);
        #end
        #local Motion = Motes_Velocity - N * vdot(Motes_Velocity, N);
        #local Speed = vlength(Motion);
        // A heading is given where it shows, and outlasts the motion.
        #local Way = (vlength(Motes_Heading) > 0 ? Motes_Heading - N * vdot(Motes_Heading, N) : Motion);
        #local Follows = (vlength(Way) > 1e-6 & (Motes_Aligned | Motes_Stretch > 0));
        #local V = vnormalize((Follows ? Way : vcross(N, vcross(Sky, N))));
        #if (Motes_Rotation & !Motes_Stretch) #local V = vaxis_rotate(V, N, -Motes_Rotation); #end
        // A mark smaller than a pixel is drawn wider and fainter, so that rays do not miss it.
        #local True = Zoom / 2 * <Motes_Size, Motes_Size * Motes_Aspect + Speed * Motes_Stretch>;
        #local Least = max(1.2, 0.6 * Zoom) * Pixel * (Far ? 1 : vlength(Sight));
        #local U = vcross(V, N) * max(True.u, Least);
        #local V = V * max(True.v, Least);
        #local Cover = min(Motes_Opacity * True.u * True.v / (vlength(U) * vlength(V) * Share), Boost);
        #local Light = Motes_Color * Motes_Intensity;
        // On a canvas the newest is on top. Elsewhere, marks at one place must not coincide.
        #declare Motes_Layer = Motes_Layer + 2e-4;
        #local Lift = (Motes_Flat ? Motes_Layer : Motes_Random * Motes_Size / 10);
        #local P = Motes_Position - Motion * Motes_Lag - N * Lift;
        disc {
          0, z, Reach
          pigment {
            Pattern
            color_map { [0 rgb Light transmit 1] [1 rgb Light transmit 1 - Cover / Boost] }
          }
          finish { Shine }
          matrix <U.x, U.y, U.z, V.x, V.y, V.z, N.x, N.y, N.z, P.x, P.y, P.z>
        }
      #end
    #end
    sphere { 0, 1e-9 } sphere { 0, 1e-9 } // A union must not be empty.
    // Only bent rays count toward max_trace_level, and an uncounted stack crashes POV-Ray.
    // Between two systems of the same ior a ray would not bend, so each has its own.
    #declare Motes_Bend = Motes_Bend + 1e-6;
    interior { ior Motes_Bend }
    hollow no_shadow
  }
#end

#macro Motes_Sprites(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (!strcmp(Motes_Mask, "disc")) Motes_Marks(Motes_Disc, 1, 1, Motes_Adds)
  #elseif (!strcmp(Motes_Mask, "square")) Motes_Marks(Motes_Square, sqrt(2), 1, Motes_Adds)
  #elseif (!strcmp(Motes_Mask, "ring")) Motes_Marks(Motes_Ring, 1, 1, Motes_Adds)
  #elseif (!strcmp(Motes_Mask, "star") | !strcmp(Motes_Mask, "flare"))
    Motes_Marks(Motes_Star, 1, 1, Motes_Adds)
  #else Motes_Marks(Motes_Soft, 1, 1, Motes_Adds)
  #end
#end

#end
